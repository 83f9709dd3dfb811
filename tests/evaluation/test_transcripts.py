import numpy as np
import pytest
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import Ridge

from support.experiments import idle_text, telling_text
from voxage.evaluation.transcripts import fit_ridge, predict_from_words, tf_idf

AGES = np.random.default_rng(0).uniform(6, 15, 80)


def test_features_and_ridge_match_scikit_learn():
    generator = np.random.default_rng(1)
    texts = [telling_text(age, generator) for age in AGES]
    test_texts = ["WORD20, word20 word14!", "unseen word25", "unseen", ""]
    features, test_features = tf_idf(texts, test_texts)
    weights, _ = fit_ridge(features, AGES, 1.0)

    vectoriser = TfidfVectorizer(sublinear_tf=True)
    reference = Ridge(1.0).fit(vectoriser.fit_transform(texts).toarray(), AGES)
    expected = vectoriser.transform(test_texts) @ reference.coef_
    assert test_features @ weights == pytest.approx(expected, abs=0.01)


@pytest.mark.parametrize("text", ["Please call Stella.", "..."])
def test_one_text_for_everyone_gives_the_median(text):
    predicted = predict_from_words([text] * 80, AGES, np.arange(80), [text], seed=0)
    assert predicted == pytest.approx(np.median(AGES))


def test_tuning_does_not_reward_knowing_a_speakers_own_words():
    """Folds that split a speaker would choose a weak penalty, and scatter these predictions."""
    generator = np.random.default_rng(2)
    texts = np.repeat([idle_text(age, generator) for age in AGES], 8)
    test_texts = [idle_text(age, generator) for age in AGES]
    predicted = predict_from_words(texts, AGES.repeat(8), np.arange(80).repeat(8), test_texts, 0)
    assert predicted.std() < 0.25 * AGES.std()
