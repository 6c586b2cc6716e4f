"""The textbook's learners in plain Python, each written from its paper. Given fractions, all but
the network are exact."""

from math import exp


def dot(weights, x):
    return sum(w * value for w, value in zip(weights, x, strict=True))


def perceptron(rows, targets, start, rate, epochs, margin=None, batch=1, delta=False):
    """Yields the score, whether it calls for an update, and the new weights with the bias last.

    Rosenblatt's rule; with a margin, Krauth and Mezard's; with `delta`, Widrow and Hoff's.
    """
    weights, change = list(start), [0] * len(start)
    for _ in range(epochs):
        calm = True
        for i, (row, t) in enumerate(zip(rows, targets, strict=True), 1):
            x = [*row, 1]
            s = dot(weights, x)
            if delta:
                step = rate * (t - s)
            else:
                step = rate * t * ((s >= 0) != (t > 0) if margin is None else t * s <= margin)
            change = [c + step * value for c, value in zip(change, x, strict=True)]
            if i % batch == 0 or i == len(rows):
                weights = [w + c for w, c in zip(weights, change, strict=True)]
                change = [0] * len(start)
            calm &= step == 0
            yield s, step != 0, weights
        if calm:
            return


def errors(weights, rows, targets):
    return sum((dot(weights, [*x, 1]) >= 0) != (t > 0) for x, t in zip(rows, targets, strict=True))


def winnow(rows, labels, alpha, threshold, epochs):
    """Littlestone (1988), Winnow 2. Yields the weights after each row."""
    weights = [1] * len(rows[0])
    for x, label in list(zip(rows, labels, strict=True)) * epochs:
        predicted = dot(weights, x) >= threshold
        if predicted != label:
            weights = [
                w if not on else w * alpha if label else w / alpha
                for w, on in zip(weights, x, strict=True)
            ]
        yield weights


def voted(rows, targets, epochs):
    """Freund and Schapire (1999), figure 1. Returns a function that gives the share of votes."""
    voters = [[[0] * (len(rows[0]) + 1), 0]]
    for row, t in list(zip(rows, targets, strict=True)) * epochs:
        v, x = voters[-1][0], [*row, 1]
        if (dot(v, x) >= 0) == (t > 0):
            voters[-1][1] += 1
        else:
            voters.append([[w + t * value for w, value in zip(v, x, strict=True)], 1])
    total = sum(c for _, c in voters)
    return lambda row: sum(c if dot(v, [*row, 1]) >= 0 else -c for v, c in voters) / total


def back_propagate(layers, row, targets, rate):
    """Rumelhart, Hinton and Williams (1986). A layer is a list of units, each with its bias last.

    Returns each layer's activations, deltas and new weights.
    """
    outputs = [row]
    for layer in layers:
        outputs.append([1 / (1 + exp(-dot(unit, [*outputs[-1], 1]))) for unit in layer])
    deltas = [[o * (1 - o) * (t - o) for o, t in zip(outputs[-1], targets, strict=True)]]
    for above, own in zip(layers[:0:-1], outputs[-2:0:-1], strict=True):
        deltas.insert(
            0, [o * (1 - o) * dot([u[j] for u in above], deltas[0]) for j, o in enumerate(own)]
        )
    new = [
        [
            [w + rate * d * value for w, value in zip(unit, [*x, 1], strict=True)]
            for unit, d in zip(layer, own, strict=True)
        ]
        for layer, own, x in zip(layers, deltas, outputs, strict=False)
    ]
    return outputs[1:], deltas, new
