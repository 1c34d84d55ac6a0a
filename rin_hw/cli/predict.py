"""`rin-hw predict`"""

from rin_hw.cli.options import JsonOption, ModelOption
from rin_hw.cli.results import InputsArgument, LimitOption, ScoresOption, print_predictions


def predict(
    inputs: InputsArgument,
    model: ModelOption = "mnist",
    scores: ScoresOption = False,
    limit: LimitOption = None,
    as_json: JsonOption = False,
) -> None:
    """Name each picture and read its angle, exactly as the hardware would."""
    from rin_hw.golden.prediction import predict_each

    print_predictions(predict_each(model, inputs, scores=scores, limit=limit), as_json)
