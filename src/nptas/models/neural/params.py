"""The neural models' parameters. This module does not need PyTorch."""

from typing import Annotated, Literal

from msgspec import Meta

from nptas.models.params import Params, Share

Count = Annotated[int, Meta(ge=1, le=100_000)]
Size = Annotated[int, Meta(ge=1, le=4096)]
Negatives = Annotated[int, Meta(ge=0, le=1_000_000)]
Rate = Annotated[float, Meta(gt=0, le=1)]
BelowOne = Annotated[float, Meta(ge=0, lt=1)]
Weight = Annotated[float, Meta(ge=0, le=100)]


class NeuralParams(Params, frozen=True, kw_only=True):
    """What the three models share."""

    seed: Annotated[int, Meta(ge=0, lt=2**32)] = 0
    size: Size = 100  # of item vectors and hidden layers
    epochs: Count = 10  # at most
    patience: Count = 2  # epochs without a better validation score before training stops
    validation: Annotated[float, Meta(ge=0, le=0.5)] = 0.1  # the newest share of the sessions
    catch_up: bool = True  # end with one pass over the validation sessions
    history: Annotated[int, Meta(ge=1, le=1000)] = 50  # how many of the latest clicks are read
    batch_size: Count | None = None  # None: 200 batches an epoch, of 16 to 512 clicks
    learning_rate: Rate = 0.005
    sample_alpha: Share = 0.5  # negatives are drawn in proportion to clicks ** sample_alpha


class GRU4RecParams(NeuralParams, frozen=True, kw_only=True):
    loss: Literal["cross-entropy", "bpr-max"] = "cross-entropy"
    learning_rate: Rate = 0.1
    momentum: BelowOne = 0.0
    negatives: Negatives = 512  # drawn for each batch, beside its own targets
    shared_embedding: bool = True  # one table of item vectors for input and output
    embedding_dropout: BelowOne = 0.25
    hidden_dropout: BelowOne = 0.2
    logq: Share = 1.0  # cross-entropy: how much of the sampling bias is corrected
    score_penalty: Weight = 1.0  # bpr-max: the weight of the score regularisation
    elu: Weight = 0.5  # bpr-max: scores pass through an ELU with this alpha; 0 for none


class SoftmaxParams(NeuralParams, frozen=True, kw_only=True):
    """Of the models that learn a softmax over all items, with Adam."""

    negatives: Annotated[int, Meta(ge=1, le=1_000_000)] | None = 512  # None scores every item
    weight_decay: Share = 0.0


class STAMPParams(SoftmaxParams, frozen=True, kw_only=True):
    pass


class SRGNNParams(SoftmaxParams, frozen=True, kw_only=True):
    learning_rate: Rate = 0.003
    weight_decay: Share = 1e-5
    steps: Annotated[int, Meta(ge=1, le=10)] = 1  # rounds of propagation
