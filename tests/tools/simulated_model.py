"""The model that simulate_training.py trains: a transformer that reconstructs image patches, in bfloat16.

A kernel takes as long as its arithmetic or its memory traffic would on an A100, at a usual share of the peak.
"""
import math
from collections import Counter
from dataclasses import dataclass
from typing import Union

BATCH, SEQUENCE, PATCH, WIDTH, HEADS = 8, 1024, 768, 1024, 16
TOKENS = BATCH * SEQUENCE
ELEMENT_BYTES = 2

# The peaks are 312,000 FLOP and 2,039 bytes a nanosecond.
GEMM_FLOP_PER_NS = 230_000
ATTENTION_FLOP_PER_NS = 170_000
MEMORY_BYTES_PER_NS = 1_600
SHORTEST_KERNEL_NS = 2_500

Shape = tuple[int, ...]
Input = Union[Shape, str]  # a tensor's shape, or a scalar as Python prints it


@dataclass(frozen=True)
class Operator:
    """An aten operator, and the one kernel that it launches."""
    name: str
    inputs: tuple[Input, ...]
    kernel: str
    kernel_ns: int
    result_bytes: int
    is_gemm: bool = False

    def arguments(self) -> dict[str, object]:
        """What record_shapes=True adds."""
        return {
            "Input Dims": [[] if isinstance(value, str) else list(value) for value in self.inputs],
            "Input type": ["Scalar" if isinstance(value, str) else "c10::BFloat16" for value in self.inputs],
            "Concrete Inputs": [value if isinstance(value, str) else "" for value in self.inputs],
        }


@dataclass(frozen=True)
class Layer:
    """A forward operator, and the autograd node that it leaves."""
    module: str  # empty for a plain function
    forward: Operator
    node: str
    backward: tuple[Operator, ...]
    parameters: int = 0


@dataclass(frozen=True)
class Stage:
    """A child of the model. Its gradients make one bucket."""
    module: str
    layers: tuple[Layer, ...]

    @property
    def parameters(self) -> int:
        return sum(layer.parameters for layer in self.layers)


def bytes_of(shape: Shape) -> int:
    return math.prod(shape) * ELEMENT_BYTES


def memory_bound(name: str, kernel: str, inputs: tuple[Input, ...], result: Shape) -> Operator:
    traffic = bytes_of(result) + sum(bytes_of(value) for value in inputs if not isinstance(value, str))
    return Operator(name, inputs, kernel, SHORTEST_KERNEL_NS + traffic // MEMORY_BYTES_PER_NS, bytes_of(result))


def gemm(name: str, layout: str, rows: int, inner: int, columns: int) -> Operator:
    inputs: tuple[Input, ...] = ((rows, inner), (inner, columns))
    if name == "aten::addmm":
        inputs = ((columns,), *inputs, "1", "1")

    duration = SHORTEST_KERNEL_NS + 2 * rows * inner * columns // GEMM_FLOP_PER_NS
    return Operator(name, inputs, f"ampere_bf16_gemm_128x128_{layout}", duration, bytes_of((rows, columns)), True)


def linear(module: str, fan_in: int, fan_out: int, is_first: bool = False) -> Layer:
    to_input = gemm("aten::mm", "nn", TOKENS, fan_out, fan_in)
    to_weight = gemm("aten::mm", "nt", fan_out, TOKENS, fan_in)
    backward = (to_weight,) if is_first else (to_input, to_weight)  # the data needs no gradient

    forward = gemm("aten::addmm", "tn", TOKENS, fan_in, fan_out)
    return Layer(module, forward, "AddmmBackward0", backward, (fan_in + 1) * fan_out)


def layer_norm(module: str) -> Layer:
    hidden = (TOKENS, WIDTH)
    forward = memory_bound("aten::native_layer_norm", "vectorized_layer_norm_kernel", (hidden,), hidden)
    backward = memory_bound("aten::native_layer_norm_backward", "layer_norm_grad_kernel", (hidden, hidden), hidden)
    return Layer(module, forward, "NativeLayerNormBackward0", (backward,), 2 * WIDTH)


def gelu(module: str) -> Layer:
    wide = (TOKENS, 4 * WIDTH)
    forward = memory_bound("aten::gelu", "vectorized_elementwise_kernel<Gelu>", (wide,), wide)
    backward = memory_bound("aten::gelu_backward", "vectorized_elementwise_kernel<GeluBackward>", (wide, wide), wide)
    return Layer(module, forward, "GeluBackward0", (backward,))


def residual() -> Layer:
    hidden = (TOKENS, WIDTH)
    add = memory_bound("aten::add", "vectorized_elementwise_kernel<Add>", (hidden, hidden, "1"), hidden)
    return Layer("", add, "AddBackward0", ())


def attention() -> Layer:
    name = "aten::_scaled_dot_product_flash_attention"
    heads = (BATCH, HEADS, SEQUENCE, WIDTH // HEADS)
    product_ns = 2 * TOKENS * SEQUENCE * WIDTH // ATTENTION_FLOP_PER_NS

    forward = Operator(name, (heads, heads, heads, "0.", "False"), "flash_fwd_kernel", 2 * product_ns, bytes_of(heads))

    # The gradient, query, key, value, output and log-sum-exp; two unused tensors; both lengths, dropout and is_causal.
    saved = (heads, heads, heads, heads, heads, heads[:3], (), (), str(SEQUENCE), str(SEQUENCE), "0.", "False")
    backward = Operator(f"{name}_backward", saved, "flash_bwd_kernel", 5 * product_ns, 3 * bytes_of(heads))
    return Layer("", forward, "ScaledDotProductFlashAttentionBackward0", (backward,))


def loss() -> Layer:
    patches = (TOKENS, PATCH)
    forward = memory_bound("aten::mse_loss", "reduce_kernel<Mse>", (patches, patches, "1"), ())
    backward = memory_bound("aten::mse_loss_backward", "vectorized_elementwise_kernel<MseBackward>",
                            ((), patches, patches, "1"), patches)
    return Layer("", forward, "MseLossBackward0", (backward,))


def adamw(parameters: int) -> Operator:
    """It reads the weights, the gradients and two moments, and writes all but the gradients in place."""
    duration = SHORTEST_KERNEL_NS + 7 * parameters * ELEMENT_BYTES // MEMORY_BYTES_PER_NS
    return Operator("aten::_fused_adamw_", ((parameters,),) * 4, "multi_tensor_apply_kernel<FusedAdam>", duration, 0)


def build_model(blocks: int) -> list[Stage]:
    instances: Counter[str] = Counter()

    def named(kind: str) -> str:
        instances[kind] += 1
        return f"{kind}_{instances[kind] - 1}"

    stages = [Stage(named("PatchEmbed"), (linear(named("Linear"), PATCH, WIDTH, is_first=True),))]

    for _ in range(blocks):
        attend = (layer_norm(named("LayerNorm")), linear(named("Linear"), WIDTH, 3 * WIDTH), attention(),
                  linear(named("Linear"), WIDTH, WIDTH), residual())
        feed_forward = (layer_norm(named("LayerNorm")), linear(named("Linear"), WIDTH, 4 * WIDTH), gelu(named("GELU")),
                        linear(named("Linear"), 4 * WIDTH, WIDTH), residual())
        stages.append(Stage(named("Block"), attend + feed_forward))

    stages.append(Stage(named("Head"), (linear(named("Linear"), WIDTH, PATCH), loss())))
    return stages
