"""RegionProposals, against torchvision's region proposal network."""

import numpy as np
import pytest
import torch
from torchvision.models.detection import rpn
from torchvision.models.detection.image_list import ImageList

from feeding import results_of
from raising import fails_with
from zerohop import nodes

PYRAMID = [[32], [64], [128], [256], [512]], [(48, 64), (24, 32), (12, 16), (6, 8), (3, 4)]
ONE_LEVEL = [[16, 32, 64, 128, 250]], [(13, 17)]


def proposing(sizes, **options):
    names = [[f"{kind}{level}" for level in range(len(sizes))] for kind in ("logits", "deltas")]
    return nodes.RegionProposals(*names, sizes, (256, 192), **options)


@pytest.mark.parametrize(
    ("levels", "options"),
    [
        (PYRAMID, {}),
        (PYRAMID, {"picture_size": (240, 171), "max_per_level": 333, "max_proposals": 100}),
        (ONE_LEVEL, {"max_per_level": 6000, "iou": 0.3, "min_score": 0.4, "min_side": 9}),
    ],
)
def test_proposals_are_torchvisions(device, levels, options):
    torch.manual_seed(1)
    sizes, cells = levels
    node = proposing(sizes, **options)
    anchors = rpn.AnchorGenerator(
        tuple(map(tuple, sizes)), (tuple(node.aspect_ratios),) * len(sizes)
    )
    head = rpn.RPNHead(8, anchors.num_anchors_per_location()[0])
    for weights in head.parameters():
        torch.nn.init.normal_(weights, std=0.15)
    counts = [{"testing": count} for count in (node.max_per_level, node.max_proposals)]
    network = rpn.RegionProposalNetwork(
        anchors, head, 0.7, 0.3, 256, 0.5, *counts, node.iou, node.min_score
    ).eval()
    network.min_size = node.min_side
    # It keeps the scores to itself.
    results, choose = [], network.filter_proposals
    network.filter_proposals = lambda *given: results.append(choose(*given)) or results[0]
    features = [torch.randn(1, 8, *shape) for shape in cells]
    images = ImageList(torch.zeros(1, 3, 192, 256), [(node.picture_size or node.size)[::-1]])
    with torch.no_grad():
        network(images, dict(enumerate(features)))
        logits, deltas = head(features)
    (boxes,), (scores,) = results[0]

    given = zip(node.objectness + node.deltas, logits + deltas, strict=True)
    (found,) = results_of(device, [node], {name: one.numpy() for name, one in given})
    (count,) = found["proposal_count"]
    assert count == len(boxes) > 50
    np.testing.assert_allclose(found["proposal_scores"][:count], scores, atol=1e-6)
    # Equal scores may come in either order.
    apart = np.abs(found["proposals"][:count, None] - boxes.numpy()).max(2)
    apart[np.abs(found["proposal_scores"][:count, None] - scores.numpy()) > 1e-6] = np.inf
    assert max(apart.min(0).max(), apart.min(1).max()) < 1e-3
    assert not found["proposals"][count:].any()


def test_what_is_not_a_number_is_dropped(device):
    logits = np.float32([[[[np.nan, 2, 1, -np.inf]]]])
    deltas = np.zeros((1, 4, 1, 4), np.float32)
    deltas[0, 2, 0, 1] = np.nan
    node = proposing([[32]], aspect_ratios=[1], max_proposals=3)
    (found,) = results_of(device, [node], {"logits0": logits, "deltas0": deltas})
    assert found["proposals"].tolist() == [[112, 0, 144, 16], [176, 0, 208, 16], [0, 0, 0, 0]]
    assert found["proposal_scores"] == pytest.approx([1 / (1 + np.e**-1), 0, 0])
    assert found["proposal_count"] == 2


def test_anchors_that_contradict_the_head_are_refused_with_both_shapes():
    given = {"logits0": np.zeros((1, 9, 2, 2), "f"), "deltas0": np.zeros((1, 36, 2, 2), "f")}
    with fails_with("misconfig.tensor", "[1, 3, ?, ?], and gets logits0: float32 [?, 9, 2, 2]"):
        results_of("cpu", [proposing([[32]])], given)
