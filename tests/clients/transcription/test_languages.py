from streambss.clients.transcription.languages import Languages

ENGLISH, GERMAN = {"en": 0.97, "de": 0.01, "cy": 0.02}, {"en": 0.01, "de": 0.97, "cy": 0.02}
UNCLEAR = {"en": 0.15, "de": 0.05, "cy": 0.8}


def test_each_talker_keeps_their_own_language_through_unclear_remarks():
    languages = Languages()
    said = [(0, ENGLISH, 20), (1, GERMAN, 3), (0, UNCLEAR, 1), (1, UNCLEAR, 1), (2, UNCLEAR, 1)]
    assert [languages.choose(*each) for each in said] == ["en", "de", "en", "de", "en"]


def test_a_talker_can_change_language_and_back():
    languages = Languages()
    said = [(0, ENGLISH, 600), (0, GERMAN, 5), (0, ENGLISH, 5)]
    assert [languages.choose(*each) for each in said] == ["en", "de", "en"]
