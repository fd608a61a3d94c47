"""Data and answers are from metafor and metadat (Viechtbauer 2010, Journal of Statistical Software 36(3))."""

import io

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from statsmodels.regression.linear_model import WLS
from statsmodels.stats.meta_analysis import combine_effects

from helpers.messages import Refusal
from helpers.pooling import pool

# fmt: off
# 13 trials of the BCG vaccine: cases and non-cases among the treated and the controls.
TPOS = np.array([4, 6, 3, 62, 33, 180, 8, 505, 29, 17, 186, 5, 27])
TNEG = np.array([119, 300, 228, 13536, 5036, 1361, 2537, 87886, 7470, 1699, 50448, 2493, 16886])
CPOS = np.array([11, 29, 11, 248, 47, 372, 10, 499, 45, 65, 141, 3, 29])
CNEG = np.array([128, 274, 209, 12619, 5761, 1079, 619, 87892, 7232, 1600, 27197, 2338, 17825])
# 19 studies of teacher expectancy (Raudenbush 1984).
YI = [0.03, 0.12, -0.14, 1.18, 0.26, -0.06, -0.02, -0.32, 0.27, 0.8,
      0.54, 0.18, -0.02, 0.23, -0.18, -0.06, 0.3, 0.07, -0.07]
VI = [0.0156, 0.0216, 0.0279, 0.1391, 0.1362, 0.0106, 0.0106, 0.0484, 0.0269, 0.063,
      0.0912, 0.0497, 0.0835, 0.0841, 0.0253, 0.0279, 0.0193, 0.0088, 0.0303]
# fmt: on
EXPECTED = """dataset,method,test,tau2,effect,se,statistic,p,low,high,q,i2
bcg,EE,z,,-0.4303,,-10.6247,,-0.5097,-0.3509,152.233,
bcg,DL,z,0.3088,-0.7141,,-3.9952,,-1.0644,-0.3638,,92.1173
bcg,REML,z,0.3132,-0.7145,0.1798,-3.9744,,-1.0669,-0.3622,152.233,92.22
bcg,REML,knha,0.3132,-0.7145,0.1808,-3.9522,0.0019,-1.1084,-0.3206,152.233,92.22
raudenbush1985,EE,z,0,0.0604,0.0365,1.6553,,-0.0111,0.1318,,
raudenbush1985,DL,z,0.0259,0.0893,0.0558,1.6009,,-0.02,0.1987,,
raudenbush1985,REML,z,0.0188,0.0837,0.0516,1.6208,,-0.0175,0.1849,,
raudenbush1985,DL,knha,0.0259,0.0893,0.0636,1.405,,-0.0442,0.2229,,
raudenbush1985,REML,knha,0.0188,0.0837,0.0616,1.3593,,-0.0457,0.2131,,
"""
STUDIES = {
    "bcg": (
        np.log(TPOS / (TPOS + TNEG) / (CPOS / (CPOS + CNEG))),
        1 / TPOS - 1 / (TPOS + TNEG) + 1 / CPOS - 1 / (CPOS + CNEG),
    ),
    "raudenbush1985": (YI, VI),
}


@pytest.mark.parametrize("row", [row for _, row in pd.read_csv(io.StringIO(EXPECTED)).iterrows()])
def test_agrees_with_metafor(row):
    pooled = pool(*STUDIES[row["dataset"]], row["method"], row["test"])
    ours = {**pooled._asdict(), "statistic": pooled.effect / pooled.se}
    for name, expected in row.iloc[3:].dropna().items():
        assert ours[name] == pytest.approx(expected, abs=5e-3 if name == "i2" else 1e-4), name


def test_agrees_with_statsmodels_where_tau2_is_positive():
    theirs, ours = combine_effects(*STUDIES["bcg"], method_re="dl"), pool(*STUDIES["bcg"], test="knha")
    assert (ours.tau2, ours.effect, ours.se) == pytest.approx(
        (theirs.tau2, theirs.mean_effect_re, theirs.sd_eff_w_re_hksj)
    )


@pytest.mark.parametrize("method", ["DL", "REML"])
def test_studies_that_agree_have_a_tau2_of_zero_and_not_less(method):
    pooled = pool([0.30, 0.31, 0.29], [0.1, 0.2, 0.2], method)
    assert (pooled.tau2, pooled.effect, pooled.se) == pytest.approx((0, 0.3, 0.05**0.5))


@settings(derandomize=True, deadline=None, max_examples=25)
@given(st.integers(0, 10**6), st.integers(2, 12), st.sampled_from(["DL", "REML", "EE"]))
def test_a_batch_gives_what_its_rows_give_in_any_order(seed, k, method):
    rng = np.random.default_rng(seed)
    effects, variances = rng.normal(size=(3, k)), rng.uniform(0.05, 1, k)
    alone = [pool(row[::-1], variances[::-1], method, "knha").p for row in effects]
    assert pool(effects, variances, method, "knha").p == pytest.approx(alone, abs=1e-6)


@pytest.mark.parametrize(
    "arguments", [([1], [1]), ([1, 2], [1, 0]), ([1, np.nan], [1, 1]), ([1, 2], [1, 1], "ML")]
)
def test_what_cannot_be_pooled_is_refused(arguments):
    with pytest.raises(Refusal):
        pool(*arguments)


def test_the_robust_error_is_the_sandwich_of_statsmodels():
    effects, variances = STUDIES["bcg"]
    ours = pool(effects, variances, test="robust", least_tau2=0.5)
    theirs = WLS(effects, np.ones(13), 1 / (variances + 0.5)).fit(cov_type="HC2", use_t=True)
    assert (ours.effect, ours.se, ours.p) == pytest.approx((*theirs.params, *theirs.bse, *theirs.pvalues))
