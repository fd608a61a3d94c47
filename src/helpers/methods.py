"""A methods paragraph, written from the settings and data that a study really used."""

from importlib.metadata import version

from helpers.comparisons import MIN_AUTHORS, MIN_CHARACTERS
from helpers.study import Study
from helpers.validity import validity

_REFERENCES = {
    "Devlin": "Devlin, J., Chang, M.-W., Lee, K. and Toutanova, K. (2019). BERT: Pre-training of deep"
    " bidirectional transformers for language understanding. NAACL.",
    "DerSimonian": "DerSimonian, R. and Laird, N. (1986). Meta-analysis in clinical trials. Controlled Clinical"
    " Trials 7(3).",
    "Guo": "Guo, W. and Caliskan, A. (2021). Detecting emergent intersectional biases. AIES.",
    "Holm": "Holm, S. (1979). A simple sequentially rejective multiple test procedure. Scandinavian Journal of"
    " Statistics 6(2).",
    "Knapp": "Knapp, G. and Hartung, J. (2003). Improved tests for a random effects meta-regression with a single"
    " covariate. Statistics in Medicine 22(17).",
    "Tian": "Tian, Y. Decoding social group representation in American literature using contextualized embedding"
    " analysis and bias detection algorithms. doi:10.1177/14727978251393473.",
}


def methods_paragraph(study: Study) -> str:
    """The paragraph, a blank line, and the works that it cites. It is a draft for you to check and adapt."""
    corpus, settings, table = study.corpus, study.settings, study.characters().query("passages > 0")
    used, measured = study.scores().attrs["instruments"], validity(study)
    years, authors = table["year"].dropna(), table["author"].nunique()

    def instrument(name: str, how: str) -> str:
        traits = [trait for trait in used if used[trait] == name]
        known = measured[(measured["instrument"] == name) & measured["trait"].isin(traits)].dropna(
            subset="agreement"
        )
        sources = " and ".join(f"'{corpus}'" for corpus in known["measured_on"].unique())
        agreement = (
            f"mean Spearman correlation with the ratings of {sources}: {known['agreement'].mean():.2f}"
        )
        return (
            f"{_count(len(traits), 'trait')} scored {how} ({agreement if len(known) else 'unvalidated'})."
            * bool(traits)
        )

    sentences = [
        f"We studied {len(table):,} characters in {_count(table['book'].nunique(), 'book')} by"
        f" {_count(authors, 'author')}{f' ({years.min()}–{years.max()})' if len(years) else ''},"
        f" using portrayal {version('portrayal')}, which builds on Tian's method.",
        "The rows are a reconstruction built to that paper's description." * study.as_in_paper,
        "Gender, race and class were model-labelled." * (corpus.shipped and not study.as_in_paper),
        f"Of the {table['passages'].sum():,} passages that mention a character, up to {settings.limit} a character",
        "were taken as written,"
        if settings.variant == "written"
        else "had names, titles, gendered pronouns and group words replaced,",
        f"and were encoded with {settings.encoder_name}{' (Devlin et al. 2019)' * settings.is_our_bert}.",
        "Vectors were pooled around the mention, and apart for what a character does and what is done to them;"
        " the words of all passages were counted in the same roles.",
        instrument(
            "learned", "by support vector regression on ratings, by a model that had not seen the character"
        ),
        instrument("lists", "by cosine association with word lists, after Guo and Caliskan (2021)"),
        "The ratings that come with portrayal are model-labelled.",
        "Groups were compared within each book, and authors pooled by random effects (DerSimonian and Laird 1986)"
        " with a robust form of Knapp and Hartung's (2003) interval."
        if authors >= MIN_AUTHORS
        else "With so few authors, groups were compared by t tests that describe these characters only.",
        f"Comparisons with fewer than {MIN_CHARACTERS} characters a side were not made. Effects are in standard"
        f" deviations of the character score, and p-values are corrected after Holm (1979). The seed was {study.seed}.",
    ]
    paragraph = " ".join(filter(None, sentences))
    return "\n\n".join([paragraph, *(work for name, work in _REFERENCES.items() if name in paragraph)])


def _count(number: int, noun: str) -> str:
    counted = f"{number:,} {noun}{'s' * (number != 1)}"
    return f"{counted} {'was' if number == 1 else 'were'}" if noun == "trait" else counted
