"""The faces in listed people's photos."""

from attrs import evolve

from engage_fw.errors import MediaError, PrivacyError
from engage_fw.media.pictures import read_picture
from engage_fw.plugins.manager import PluginManager
from engage_fw.records.faces import Face
from engage_fw.records.people import Person


def with_portraits(person: Person, detector: PluginManager) -> Person:
    """Messages call a photo by its number, because its path may hold a name."""
    portraits = []
    for number, path in enumerate(person.photos, 1):
        try:
            frame = read_picture(path)
        except MediaError as error:
            cause = str(error).replace(str(path), f"photo {number}")
            raise PrivacyError(f"{person.label}: {cause}") from None
        found = detector.analyze("detect_faces", frames=[frame])[0] or []
        if len(found) != 1:
            raise PrivacyError(
                f"{person.label}: photo {number} must show one face, "
                f"and shows {len(found) or 'no'} faces"
            )
        portraits.append(Face(frame, found[0].box, found[0].score, found[0].points, track=0))
    return evolve(person, portraits=tuple(portraits))
