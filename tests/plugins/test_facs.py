from engage_plugins.emotion.jaanet.facs import PROTOTYPES, emotion_of


def test_facs_rules():
    assert [emotion_of(units | {25}) for units in PROTOTYPES.values()] == list(PROTOTYPES)
    assert emotion_of([]) == emotion_of([25, 26]) == "neutral"
