"""Train RetinaFace: see on a spoilt picture what the teacher sees on the clean one."""

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from contrib.training import teachers
from contrib.training.face_scenes import SIZE, Scenes
from contrib.training.loop import Losses, arguments, train
from engage_plugins.inference import device_of
from engage_plugins.retinaface.network import CENTRE_VARIANCE, SIZE_VARIANCE, RetinaFace, priors

FEATURE_WIDTHS = (64, 128, 256, 64, 64, 64)
MATCHING_OVERLAP = 0.42


def match(prior: Tensor, boxes: Tensor) -> tuple[Tensor, Tensor]:
    """Which priors lie on a known box, and that box as offsets from each."""
    centre, side = prior[None, :, None, :2], prior[None, :, None, 2:]
    low, size = boxes[:, None, :, :2], boxes[:, None, :, 2:]
    sides = torch.minimum(centre + side / 2, low + size) - torch.maximum(centre - side / 2, low)
    shared = sides.clamp(min=0).prod(-1)
    overlap, nearest = (shared / (side[..., 0] ** 2 + size.prod(-1) - shared)).max(2)
    box = boxes.gather(1, nearest[..., None].expand(-1, -1, 4))
    shift = (box[..., :2] + box[..., 2:] / 2 - prior[:, :2]) / prior[:, 2:] / CENTRE_VARIANCE
    stretch = (box[..., 2:].clamp(min=1) / prior[:, 2:]).log() / SIZE_VARIANCE
    return overlap > MATCHING_OVERLAP, torch.cat([shift, stretch], -1)


def main() -> None:
    args = arguments(__doc__, steps=30_000, batch=48)
    scenes, teacher, student = Scenes(args.work), teachers.retinaface(args.device), RetinaFace()
    adapters = nn.ModuleList(nn.Conv2d(width, width, 1) for width in FEATURE_WIDTHS)
    prior = priors(SIZE, SIZE).to(device_of(teacher))
    for head in student.scores:
        head.bias.data = torch.tensor([2.0, -2.0, 2.0, -2.0])  # nearly every prior is background

    def losses(clean: Tensor, seen: Tensor, boxes: Tensor) -> Losses:
        with torch.no_grad():
            hints = teacher.features(clean.permute(0, 3, 1, 2).float())
            taught_logits, taught_boxes, taught_points = (t.float() for t in teacher.predict(hints))
            known, known_boxes = match(prior, boxes)
            taught = taught_logits.sigmoid()
            wanted = torch.where(known, taught.clamp(min=0.95), taught)
            wanted_boxes = torch.where(
                (known & (taught < 0.5))[..., None], known_boxes, taught_boxes
            )
            faces = wanted.sum() + 1
        features = student.features(seen.permute(0, 3, 1, 2).float())
        logits, offsets, points = (output.float() for output in student.predict(features))
        surprise = F.binary_cross_entropy_with_logits(logits, wanted, reduction="none")
        hardness = (logits.sigmoid() - wanted).abs().detach() + 0.1
        box_error = F.smooth_l1_loss(offsets, wanted_boxes, reduction="none", beta=0.2).sum(-1)
        point_error = F.smooth_l1_loss(points, taught_points, reduction="none", beta=0.2).sum(-1)
        hint_errors = [
            F.mse_loss(adapt(mine).float(), hint.float()) / hint.float().var()
            for adapt, mine, hint in zip(adapters, features, hints, strict=True)
        ]
        return {
            "score": 4 * (surprise * hardness).sum() / faces,
            "box": 0.5 * (box_error * wanted**2).sum() / faces,
            "points": 0.25 * (point_error * taught**2).sum() / faces,
            "hints": torch.stack(hint_errors).sum(),
        }

    train("retinaface", student, scenes.draw, losses, args, rate=8e-3, decay=0.02, helpers=adapters)


if __name__ == "__main__":
    main()
