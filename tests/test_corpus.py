import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from helpers.corpus import load_corpus, read_books
from helpers.messages import Refusal

BOOKS = "book,title,author,year,file,region\nsail,,Ann Low,1851.0,sail.txt,South\nreef,,ann  low,,r.txt,\n"
HEADER = "book,character,aliases,narrator,gender,race,class,religion,race_evidence,mentions\n"
PEOPLE = [
    "sail,Ada,Ada | Miss Bell,yes,FEMALE,black,,quaker,a cue,9",
    "Sail ,Eli,Eli,,male,Creole,Working,Quaker,,5",
    "reef,Voss,Voss,0,non-binary,creole ,upper,,,7",
]
PASSAGES = (
    "Text_ID,Character_Name,Work_Title,Author,Year,Genre,Gender,Race,Social_Class,Sentence\n"
    "1,Ada,Sail,Ann Low,1851,novel,female,Black,Working,Ada ran.\n"
    "2,Ada,Sail,,1851,Novel,,Black,Working,Ada sat.\n"
    "3,Eli,Reef,Tom Hale,1902,Tale,Male,White,Upper,Eli rowed.\n"
)


def write(folder, **sheets):
    for stem, text in sheets.items():
        (folder / f"{stem}.csv").write_text(text, encoding="utf-8")
    return folder


@pytest.fixture
def folder(tmp_path):
    return write(tmp_path, books=BOOKS, cast=HEADER + "\n".join(PEOPLE))


def test_the_american_corpus_loads_by_name():
    corpus = load_corpus("american")
    assert (len(corpus.books), len(corpus.cast), len(corpus.ratings)) == (64, 2097, 909)
    assert corpus.shipped and corpus.groupings[:4] == ["gender", "race", "class", "genre"]
    assert load_corpus(corpus) is corpus


def test_labels_and_authors_take_one_spelling_and_blanks_are_unknown(folder):
    corpus = load_corpus(folder)
    assert corpus.cast[["character", "aliases", "narrator", *corpus.groupings[:4]]].to_numpy().tolist() == [
        ["Voss", "Voss", False, "Non-binary", "Creole", "Upper", "Unknown"],
        ["Ada", "Ada|Miss Bell", True, "Female", "Black", "Unknown", "Quaker"],
        ["Eli", "Eli", False, "Male", "Creole", "Working", "Quaker"],
    ]
    assert corpus.groupings == ["gender", "race", "class", "religion", "region"]
    assert corpus.books.author.tolist() == ["Ann Low"] * 2
    assert corpus.books.year.tolist() == [pd.NA, 1851]


@settings(derandomize=True, deadline=None, max_examples=6)
@given(st.permutations(PEOPLE))
def test_row_order_never_changes_a_corpus(tmp_path_factory, people):
    first, second = (
        load_corpus(write(tmp_path_factory.mktemp("corpus"), books=BOOKS, cast=HEADER + "\n".join(rows)))
        for rows in (PEOPLE, people)
    )
    pd.testing.assert_frame_equal(first.cast, second.cast)


@pytest.mark.parametrize(
    ("sheets", "message"),
    [
        ({"cast": HEADER + PEOPLE[0] + "\nsail,ADA"}, r"cast.csv, rows 2 and 3: 'ADA' is listed twice"),
        ({"cast": HEADER + "sial,Ada"}, r"cast.csv, row 2: Unknown book 'sial'. Did you mean 'sail'"),
        ({"cast": HEADER + "sail,,Ada"}, "row 2: the character is empty"),
        ({"cast": HEADER + "sail,Ada,,perhaps"}, "row 2, column narrator"),
        ({"cast": "book,character,aliases,gender,race\n"}, "no column class"),
        ({"books": BOOKS.replace("region", "religion")}, "both have a column religion"),
        ({"ratings": "book,character,warmth\nsail,Ada,high"}, "ratings.csv, row 2, column warmth"),
        ({"traits": "trait,pole,word\nYear,high,old"}, "row 2: 'year' is the name of a column"),
        ({"traits": "trait,pole,word\nbold,low,shy"}, "no word with the pole high"),
        ({"traits": "trait,pole,word\nbold,hihg,brave"}, "row 2: Unknown pole"),
        ({"contrasts": "by,group,trait\nregoin,South,warmth"}, "Did you mean 'region'"),
        ({"contrasts": "by,group,trait\nrace,Creol,warmth"}, "Did you mean 'Creole'"),
        ({"contrasts": "by,group,against,trait\nrace,Black,black,warmth"}, "both sides"),
    ],
)
def test_a_mistake_is_refused_with_its_file_and_row(folder, sheets, message):
    with pytest.raises(Refusal, match=message):
        load_corpus(write(folder, **sheets))


def test_a_missing_corpus_or_cast_says_what_to_do(tmp_path):
    with pytest.raises(Refusal, match="Did you mean 'american'"):
        load_corpus("amercan")
    with pytest.raises(Refusal, match="portrayal cast"):
        load_corpus(write(tmp_path, books=BOOKS))


def test_own_ratings_traits_and_contrasts_match_whatever_their_case(folder, caplog):
    write(
        folder,
        ratings="Book;Character;Self Control;Notes\nSAIL;ada;6,5;sure\nsail;Eli;;\nsail;Nobody;1;",
        traits="trait,pole,word\nSelf control,HIGH,kept still\nWarmth,high,sunny",
        contrasts="by,group,against,trait\nRace,creole | BLACK,,self-control",
    )
    corpus = load_corpus(folder)
    assert corpus.ratings.fillna(0).to_numpy().tolist() == [["sail", "Ada", 6.5], ["sail", "Eli", 0]]
    assert "Nobody (row 4)" in caplog.text
    assert corpus.own_traits == ["self_control", "warmth"]
    assert corpus.traits.word[corpus.traits.trait == "warmth"].tolist() == ["sunny"]
    assert "violent" in set(corpus.traits.trait)
    assert corpus.contrasts.to_numpy().tolist() == [["race", "Creole|Black", "", "self_control"]]


def test_texts_are_found_in_the_corpus_first_and_then_among_the_fetched(folder, monkeypatch):
    fetched = folder / "fetched"
    fetched.mkdir()
    monkeypatch.setenv("PORTRAYAL_TEXTS", str(fetched))
    corpus = load_corpus(folder)
    assert not corpus.has_texts and corpus.text_path("sail") is None
    for home in (fetched, folder):
        (home / "sail.txt").touch()
        assert corpus.has_texts and corpus.text_path("sail") == home / "sail.txt"


def test_a_gutenberg_id_stands_in_for_the_file(tmp_path):
    write(tmp_path, books="book,title,author,year,gutenberg_id\nsail,,,,12.0")
    assert read_books(tmp_path).iloc[0][["author", "file"]].tolist() == ["Unknown", "pg12.txt"]


def test_a_table_of_passages_gives_books_and_a_cast(tmp_path):
    corpus = load_corpus(write(tmp_path, american=PASSAGES) / "american.csv")
    assert (corpus.name, corpus.shipped, corpus.has_texts) == ("american-own", False, True)
    assert corpus.books[["book", "author", "year", "genre"]].to_numpy().tolist() == [
        ["Reef", "Tom Hale", 1902, "Tale"],
        ["Sail", "Ann Low", 1851, "Novel"],
    ]
    assert corpus.cast[["aliases", "gender"]].to_numpy().tolist() == [["Eli", "Male"], ["Ada", "Female"]]
    assert corpus.rows.text_id.tolist() == ["3", "1", "2"]


def test_one_name_under_different_labels_is_different_characters(tmp_path, caplog):
    corpus = load_corpus(write(tmp_path, passages=PASSAGES.replace(",,Black", ",Male,Black")))
    assert corpus.rows.character.tolist()[1:] == [
        "Ada (Female, Black, Working)",
        "Ada (Male, Black, Working)",
    ]
    assert corpus.cast.aliases.tolist() == ["Eli", "Ada", "Ada"] and "Ada" in caplog.text


def test_unclear_columns_are_mapped_and_free_text_is_no_grouping(tmp_path):
    rows = [f"N{at},Words {at}.,Male,White,Upper,remark {at},{'AB'[at % 2]}" for at in range(12)]
    write(tmp_path, passages="\n".join(["Name,Their Words,Gender,Race,Class,Gloss,Camp", *rows]))
    with pytest.raises(Refusal, match="--column text=NAME"):
        load_corpus(tmp_path)
    corpus = load_corpus(tmp_path, {"text": "Their Words"})
    assert corpus.groupings == ["gender", "race", "class", "camp"] and corpus.rows.text[0] == "Words 0."


@pytest.mark.parametrize(("table", "cause"), [("books", "lists no books"), ("cast", "lists no characters")])
def test_a_table_of_headings_alone_is_named_as_such(sample_copy, table, cause):
    path = sample_copy / f"{table}.csv"
    path.write_bytes(path.read_bytes().splitlines()[0])
    with pytest.raises(Refusal, match=cause):
        load_corpus(sample_copy)
