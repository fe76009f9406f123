"""References of operators that have no CPU kernel, against Paddle's own plain operators or plain loops."""

from functools import cache
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import paddle
import pytest
import torch
from torch.nn import functional as F

from apitest.config.files import read_lines
from apitest.modes.checker import Checker
from apitest.runners.reference import ReferenceRunner
from apitest.settings import Settings
from apitest.specs.helpers import fused_parts, hidden_masks
from apitest.specs.incubate import fused_layers
from apitest.specs.nn import attention, flash_attention, weight_quant
from apitest.specs.toolkit import NoReference, Violation
from tests.support import HAS_AVX512, check

FAMILIES = Path(__file__).parents[2] / "api_configs" / "families"
HALF = 1e-2
pytestmark = pytest.mark.filterwarnings("ignore")


@cache
def checker():
    return Checker(Settings("accuracy"))


@cache
def lines():
    return [line.config for line in read_lines(map(str, sorted(FAMILIES.glob("*.txt"))))]


def calls(name):
    """For each of the API's lines: its arguments and the reference's outputs, with floats in float64."""

    def as_torch(tensor):
        values = torch.tensor(tensor.values)
        return values.double() if tensor.dtype.inexact else values

    configs = [config for config in lines() if config.partition("(")[0].endswith(f".{name}")]
    assert configs
    for config in configs:
        case, runner = checker().case_of(config), ReferenceRunner()
        inputs = case.source.draw()
        outcome = runner.run(case, inputs)
        assert outcome.failure is None
        tensors = list(map(as_torch, inputs.tensors))
        arguments = {k: runner.argument(k, v, tensors) for k, v in case.step.arguments.items()}
        yield (
            SimpleNamespace(**arguments),
            [as_torch(out) for out in outcome.outputs.values() if not isinstance(out, str)],
        )


def assert_close(actual, expected, tolerance=1e-5):
    torch.testing.assert_close(actual, expected.to(actual.dtype), rtol=tolerance, atol=tolerance)


def heads_first(query, key, value, mask=None, **options):
    return F.scaled_dot_product_attention(query, key, value, mask, enable_gqa=True, **options)


def sequence_first(query, key, value, mask=None, **options):
    return heads_first(*(x.transpose(-3, -2) for x in (query, key, value)), mask, **options).transpose(-3, -2)


def turned(x, angles, adjacent):
    """Rotation as a product of complex numbers."""
    first, second = (x[..., ::2], x[..., 1::2]) if adjacent else x.chunk(2, -1)
    z = torch.complex(first, second) * torch.exp(1j * angles)
    return torch.view_as_real(z).flatten(-2) if adjacent else torch.cat([z.real, z.imag], -1)


def test_sparse_attention_gives_its_docstring_example():
    x = torch.tensor([[[[0.0, 1], [2, 3], [0, 1], [2, 3]]]])
    offsets, columns = torch.tensor([[[0, 2, 4, 6, 8]]]), torch.tensor([[[0, 1, 0, 1, 2, 3, 2, 3]]])
    out = attention.sparse_attention(x, x, x, offsets, columns, None, None)
    assert_close(out[0, 0], torch.tensor([[1.60885942, 2.60885954], [1.99830270, 2.99830270]] * 2))


def test_sparse_patterns_are_valid_and_leave_each_row_a_key():
    for a, (out,) in calls("sparse_attention"):
        for offsets, columns in zip(a.sparse_csr_offset.flatten(0, 1), a.sparse_csr_columns.flatten(0, 1)):
            assert all((row.diff() > 0).all() for row in columns.split(offsets.diff().tolist()))
        assert (out != 0).all()


def test_cudnn_attention_adds_its_mask_after_scaling():
    for a, (out,) in calls("fused_dot_product_attention"):
        assert_close(out, sequence_first(a.query, a.key, a.value, a.attn_mask, scale=a.scaling_factor), HALF)


def test_variable_length_attention_ignores_padding():
    for a, (out,) in calls("variable_length_memory_efficient_attention"):
        for row, (queries, keys) in enumerate(zip(a.seq_lens, a.kv_seq_lens)):
            mask = None if a.mask is None else a.mask[row, :, :queries, :keys]
            tensors = a.query[row, :, :queries], a.key[row, :, :keys], a.value[row, :, :keys]
            assert_close(out[row, :, :queries], heads_first(*tensors, mask, is_causal=a.causal), HALF)
            assert not out[row, :, queries:].any()


def test_ragged_attention_aligns_the_last_query_with_the_last_key():
    for a, (out,) in calls("flash_attn_unpadded"):
        assert a.cu_seqlens_q.diff().max() <= a.max_seqlen_q
        start, first_key = a.cu_seqlens_q[-2], a.cu_seqlens_k[-2]
        query, key, value = a.query[start:], a.key[first_key:], a.value[first_key:]
        assert_close(out[-1], sequence_first(query[-1:], key, value, scale=a.scale)[0], HALF)


def test_packed_ragged_attention_pads_with_zeros():
    a, (out,) = next(calls("flash_attn_varlen_qkvpacked"))
    for qkv, rows, length in zip(*(x.split(a.max_seqlen_q) for x in (a.qkv, out)), a.cu_seqlens_q.diff()):
        assert_close(rows[:length], sequence_first(*qkv[:length].unbind(1), scale=a.scale), HALF)
        assert not rows[length:].any()


def test_flashmask_hides_the_rows_that_its_docstring_names():
    for a, (out,) in calls("flashmask_attention"):
        batch, length, heads, _ = a.query.shape
        visible = torch.ones(batch, heads, length, length, dtype=torch.bool)
        if a.window_size:
            visible = visible.triu(-a.window_size).tril(a.window_size)
        for b, h, key in () if a.window_size else np.ndindex(batch, heads, length):
            column = visible[b, h, :, key]
            bounds = a.startend_row_indices[b, h * a.startend_row_indices.shape[1] // heads, key].tolist()
            if not a.causal and len(bounds) == 2:
                column[bounds[0] :] = column[: bounds[1]] = False
            else:
                for start, end in zip(bounds[::2], bounds[1::2]):
                    column[start:end] = False
        assert_close(
            out, sequence_first(a.query, a.key, a.value, visible.tril() if a.causal else visible), HALF
        )


def test_reduced_scores_are_the_column_sums_of_a_softmax():
    a, _ = next(calls("calc_reduced_attention_scores"))
    scores = torch.einsum("bqhd,bkhd->bhqk", a.query, a.key) / a.query.shape[-1] ** 0.5
    out = flash_attention.calc_reduced_attention_scores(a.query, a.key, scores.logsumexp(-1))
    assert_close(out, scores.softmax(-1).sum(2, keepdim=True))


def test_a_hidden_dropout_mask_is_not_guessed():
    with pytest.raises(NoReference):
        hidden_masks.hidden_dropout(torch.ones(3), 0.5, training=True)


def test_dropout_add_rejects_a_wrong_share_of_dropped_elements():
    x, y = torch.ones(1000), torch.full((1000,), 3.0)
    with pytest.raises(Violation):
        fused_layers.fused_dropout_add(x, y, 0.5, True, "upscale_in_train", [2 * x + y])


def test_quantisation_may_go_either_way_only_near_a_tie():
    x, got = torch.tensor([0.5, 0.5, 1.2, 200]) / 127, torch.tensor([0, 1, 2, 126], dtype=torch.int8)
    assert fused_parts.maybe_quantised(x, torch.float32, 1, 0, 127, -127, [got]).tolist() == [0, 1, 1, 127]


def test_linear_layers():
    for a, (out,) in calls("fused_linear"):
        assert_close(out, F.linear(a.x, a.weight, a.bias))
    (a, (gelu,)), (b, (relu,)) = calls("fused_linear_activation")
    assert_close(gelu, F.gelu(a.x @ a.y + a.bias, approximate="tanh"))
    assert_close(relu, torch.einsum("km,nk->mn", b.x, b.y).add(b.bias).relu(), HALF)


def test_bias_act_shifts_and_quantises_after_the_activation():
    (a, (plain,)), (b, (quantised,)) = calls("fused_bias_act")
    gate, value = (a.x + a.bias).chunk(2, -1)
    assert_close(plain, (gate * gate.sigmoid() * value + a.shift) * a.smooth)
    gate, value = (b.x * b.dequant_scales + b.bias).chunk(2, -1)
    assert (quantised - (F.gelu(gate) * value * 127 * b.quant_scale).clamp(-127, 127)).abs().max() < 0.501


def test_norms():
    for a, (out, mean, inverse) in calls("fast_ln"):
        assert_close(out, F.layer_norm(a.x, a.scale.shape, a.scale, a.bias, a.epsilon))
        assert_close(mean, a.x.mean(-1))
        assert_close(inverse, (a.x.var(-1, correction=0) + a.epsilon).rsqrt())
    for a, (out, _) in (*calls("fast_rms_norm"), *calls("fused_rms_norm_ext")):
        assert_close(out, F.rms_norm(a.x, a.scale.shape, a.scale, a.epsilon))
    for a, (out,) in calls("fused_bias_dropout_residual_layer_norm"):
        total = a.residual + (a.x + a.bias) * (1 - a.dropout_rate)
        assert_close(out, F.layer_norm(total, a.ln_scale.shape, a.ln_scale, a.ln_bias))


def test_multi_transformer_is_torchs_encoder():
    """It is made of the references of fused_multi_head_attention and fused_feedforward."""
    for a, (out,) in calls("fused_multi_transformer"):
        x, (_, heads, _, size) = a.x, a.qkv_weights[0].shape
        for i, qkv_weight in enumerate(a.qkv_weights):
            layer = torch.nn.TransformerEncoderLayer(
                size, heads, len(a.ffn1_biases[i]), 0, "gelu", batch_first=True, norm_first=True
            ).double()
            values = (
                *(
                    qkv_weight.flatten(0, 2),
                    a.qkv_biases[i].flatten(),
                    a.linear_weights[i].T,
                    a.linear_biases[i],
                ),
                *(a.ffn1_weights[i].T, a.ffn1_biases[i], a.ffn2_weights[i].T, a.ffn2_biases[i]),
                *(a.ln_scales[i], a.ln_biases[i], a.ffn_ln_scales[i], a.ffn_ln_biases[i]),
            )
            layer.load_state_dict(dict(zip(layer.state_dict(), values, strict=True)))
            x = layer(x, a.attn_mask.expand(-1, heads, -1, -1).flatten(0, 1))
        assert_close(out, x.detach(), HALF)


def test_multi_head_attention_extends_its_cache():
    _, (a, (out, cache)) = calls("fused_multi_head_attention")
    qkv = F.layer_norm(a.x, a.x.shape[-1:], a.pre_ln_scale, a.pre_ln_bias) @ a.qkv_weight
    query, *new = (x.unflatten(-1, (a.num_heads, -1)).transpose(1, 2) for x in qkv.chunk(3, -1))
    assert_close(cache, torch.cat([a.cache_kv, torch.stack(new)], 3))
    assert_close(out, a.x + heads_first(query, *cache).transpose(1, 2).flatten(2) @ a.linear_weight)


def test_gate_attention_follows_its_docstring():
    a, (out,) = next(calls("fused_gate_attention"))
    query, key, value = torch.einsum("nbqa,thca->tnbqhc", a.query, a.qkv_weight)
    gate = torch.einsum("nbqc,chv->nbqhv", a.query, a.gate_linear_weight) + a.gate_linear_bias
    gated = sequence_first(query, key, value, a.attn_mask + a.nonbatched_bias) * gate.sigmoid()
    assert_close(out, torch.einsum("nbqhc,hco->nbqo", gated, a.out_linear_weight) + a.out_linear_bias)


def test_rotary_embeddings_are_rotations():
    (a, halves), (b, neighbours) = calls("fused_rotary_position_embedding")
    for x, out in zip((a.q, a.k, a.v), halves, strict=True):
        assert_close(out, turned(x, a.sin.asin().chunk(2, -1)[0][a.position_ids][:, :, None], adjacent=False))
    angles = torch.arange(len(b.q))[:, None, None, None] / b.rotary_emb_base ** (torch.arange(4) / 4)
    for x, out in zip((b.q, b.k), neighbours, strict=True):
        assert_close(out, turned(x, angles, adjacent=True))
    for a, (out,) in calls("fused_partial_rope"):
        size = a.sin.shape[-1]
        pairs = turned(a.x[..., -size:], a.sin.atan2(a.cos).chunk(2, -1)[0], adjacent=True)
        assert_close(out, torch.cat([a.x[..., :-size], pairs[..., ::2], pairs[..., 1::2]], -1), 3 * HALF)


def test_a_decoding_step_reads_keys_in_groups_of_eight():
    a, (out, cache, _) = next(calls("masked_multihead_attention"))
    _, batch, heads, capacity, size = cache.shape
    query, key, value = (a.x.reshape(batch, 3, heads, size) + a.bias).unbind(1)
    keys = cache[0].reshape(batch, heads, size // 8, capacity, 8).transpose(2, 3).flatten(3)
    length = a.src_mask.shape[-1]
    assert_close(torch.stack([keys, cache[1]])[:, :, :, length - 1], torch.stack([key, value]), HALF)
    assert (cache != a.cache_kv).sum() <= 2 * key.numel()
    expected = heads_first(query[:, :, None], keys[:, :, :length], cache[1, :, :, :length], a.src_mask)
    assert_close(out, expected.flatten(1), HALF)


def test_block_attention_reads_prompts_causally_and_caches_them():
    a, (out, _, key_cache, value_cache, *_) = next(calls("block_multihead_attention"))
    lengths = a.seq_lens_encoder.flatten().tolist()
    padded = torch.cat([row * a.max_seq_len + torch.arange(length) for row, length in enumerate(lengths)])
    assert (a.padding_offsets + torch.arange(len(out)) == padded).all()
    for qkv, rows, blocks in zip((a.qkv + a.qkv_bias).split(lengths), out.split(lengths), a.block_tables):
        query, key, value = qkv.unflatten(1, (4, -1)).split([2, 1, 1], 1)
        angles = a.rope_emb[1, 0, : len(qkv)].atan2(a.rope_emb[0, 0, : len(qkv)])
        query, key = (turned(x, angles, adjacent=True) for x in (query, key))
        assert_close(rows, sequence_first(query, key, value, is_causal=True).flatten(1), HALF)
        for stored, new in ((key_cache, key), (value_cache, value)):
            assert_close(stored[blocks].transpose(1, 2).flatten(0, 1)[: len(new)], new, HALF)


def test_block_attention_decodes_from_a_quantised_cache():
    _, (a, (out, _, *caches)) = calls("block_multihead_attention")
    inverses = (a.cache_k_dequant_scales, a.cache_v_dequant_scales)
    for row, past in enumerate(a.seq_lens_decoder.flatten()):
        key, value = (
            (cache[a.block_tables[row]].transpose(1, 2).flatten(0, 1)[: past + 1].double() - 128) * inverse
            for cache, inverse in zip(caches, inverses)
        )
        query = a.qkv[row].reshape(1, 4, -1)[:, :2]
        expected = sequence_first(query, key, value, a.tgt_mask[row, ..., : past + 1])
        assert_close(out[row], expected.flatten(), 2 * HALF)


def test_greatest_lengths_are_taken_within_the_batch():
    for a, outputs in calls("blha_get_max_len"):
        assert [out.tolist() for out in outputs] == [
            [max(lengths.tolist()[: len(a.batch_size)])]
            for lengths in (a.seq_lens_encoder, a.seq_lens_decoder)
        ]


@pytest.mark.parametrize("arch", [70, 80])
@pytest.mark.parametrize(("bits", "group_size"), [(8, -1), (4, 64)])
def test_weight_only_linear_reads_what_paddle_quantised(arch, bits, group_size):
    weight = torch.randn(128, 32, generator=torch.Generator().manual_seed(0)).half()
    stored, scale = (
        torch.tensor(out.numpy())
        for out in paddle.nn.quant.weight_quantize(
            paddle.to_tensor(weight.numpy()), f"weight_only_int{bits}", arch, group_size
        )
    )
    out = weight_quant.weight_only_linear(torch.eye(128), stored, None, scale, f"int{bits}", arch, group_size)
    assert (out - weight).abs().max() <= 0.51 * scale.max()
    if arch == 80:
        restored = weight_quant.weight_dequantize(stored, scale, f"weight_only_int{bits}", None, group_size)
        assert_close(restored, out, 1e-3)


def test_llm_int8_inputs_lose_nothing_to_quantisation():
    for a, (out,) in calls("llm_int8_linear"):
        is_outlier = (a.x.abs() > a.threshold).flatten(0, -2).any(0)
        rest = a.x * ~is_outlier
        step = rest.abs().amax(-1, keepdim=True) / 127
        x = (rest / step).round() * step + a.x * is_outlier
        assert is_outlier.any()
        assert_close(out, x @ a.weight.double().T * a.weight_scale + a.bias, 1e-3)


def assert_restores(values, scales, original, height=1):
    factors = torch.tensor(np.kron(scales.numpy(), np.ones((height, 128))))
    assert ((values * factors - original).abs() <= original.abs() / 16 + factors / 512).all()
    assert 224 <= values.abs().max() <= 448


def test_float8_blocks_restore_their_input():
    (a, by_row), (b, by_block) = calls("fp8_quant_blockwise")
    assert_restores(by_row[0], by_row[1].T, a.x)
    assert_restores(by_row[2], by_row[3].T, a.x.T)
    assert (by_row[1].log2() % 1 == 0).all()
    assert_restores(*by_block, b.x, height=128)
    for a, outputs in calls("fused_stack_transpose_quant"):
        assert_restores(*outputs, torch.stack(a.x).mT.flatten(0, 1), height=128)
    for a, outputs in calls("fused_transpose_split_quant"):
        assert_restores(torch.cat(outputs[:3], 1), torch.cat(outputs[3:]).T, a.x.T)
    for a, outputs in calls("fused_transpose_wlch_split_quant"):
        assert_restores(
            torch.cat(outputs[:2], 1), torch.cat(outputs[2:]).T, a.x.permute(3, 1, 0, 2).flatten(1)
        )
    for a, outputs in calls("fused_weighted_swiglu_act_quant"):
        gate, value = a.x.chunk(2, -1)
        assert_restores(*outputs, F.silu(gate) * value * a.prob)


def test_float8_blocks_are_read_with_their_own_scales():
    for a, (out,) in calls("fused_act_dequant"):
        assert_close(out, (a.x.unflatten(1, (-1, 128)) * a.x_scale[..., None]).flatten(1), HALF)
    for a, (out,) in calls("fp8_gemm_blockwise"):
        left, right = (x.unflatten(1, (-1, 128)) for x in (a.a, a.b))
        assert_close(
            out, torch.einsum("mbk,bm,nbk,bn->mn", left, a.a_decode_scale, right, a.b_decode_scale), HALF
        )


def routed(a):
    """Each choice in turn goes to its expert's queue, as (token, rank of the choice)."""
    scores = a.gate_logits if a.corr_bias is None else a.gate_logits + a.corr_bias
    queues = [[] for _ in scores.T]
    for choice, token in np.ndindex(a.k, len(scores)):
        queues[scores[token].topk(a.k).indices[choice]].append((token, choice))
    return queues


def test_dispatch_fills_each_expert_up_to_its_capacity():
    for a, (y, weights, rows, offsets, experts) in calls("moe_gate_dispatch"):
        queues = routed(a)
        assert offsets.tolist() == np.cumsum(list(map(len, queues))).tolist()
        for expert, queue in enumerate(queues):
            start = expert * a.capacity if a.use_pad else offsets[expert] - len(queue)
            for place, (token, choice) in enumerate(queue):
                kept = place < a.capacity
                assert experts[token, choice] == expert
                assert weights[token, choice] == a.gate_logits[token, expert] * kept
                assert rows[choice, token] == (start + place) * kept
                assert not kept or y[start + place].equal(a.x[token])


def test_dispatch_variants():
    for a, (y, *_) in calls("moe_gate_dispatch_permute"):
        for expert, queue in enumerate(routed(a)):
            rank, local = divmod(expert, len(y))
            tokens = [token for token, _ in queue[: a.capacity]]
            assert y[local, rank, : len(tokens)].equal(a.x[tokens])
    for a, (y, scales, weights, rows, *_) in calls("moe_gate_dispatch_and_quant"):
        kept = weights[:, 0] > 0
        assert_restores(y[rows[0][kept]], scales[rows[0][kept]], a.x[kept])


def test_combining():
    for a, (out,) in calls("moe_combine"):
        assert_close(
            out, F.embedding_bag(a.scatter_index, a.x, mode="sum", per_sample_weights=a.combine_weights)
        )
    for a, (out,) in calls("moe_combine_no_weight"):
        used = a.combine_weight.sign()
        assert_close(out, F.embedding_bag(a.scatter_index, a.x, mode="sum", per_sample_weights=used))


def test_aux_loss_and_bincount_agree_with_paddles_portable_versions():
    def portable(name, a):
        module = pytest.importorskip(f"paddle.incubate.nn.functional.{name}")
        arguments = {k: paddle.to_tensor(v.numpy()) if torch.is_tensor(v) else v for k, v in vars(a).items()}
        del arguments["name"]
        return getattr(module, f"math_{name}")(**arguments)

    for a, outputs in calls("cal_aux_loss"):
        a.gate_prob = a.gate_prob.float()
        for out, expected in zip(outputs, portable("cal_aux_loss", a), strict=True):
            assert_close(out, torch.tensor(expected.numpy()))
    for a, (out,) in calls("int_bincount"):
        a.dtype = "int64"
        assert out.tolist() == portable("int_bincount", a).tolist()


def test_expert_numbering():
    for a, (out,) in calls("expand_modality_expert_id"):
        numbers = (
            torch.arange(64 * a.num_expert_per_modality).reshape(32, 2, -1)[:, a.modality_offset].flatten()
        )
        assert (out == numbers[a.expert_id + torch.tensor([0, a.group_size])]).all()
    for _, (ranks, experts) in calls("build_src_rank_and_local_expert_id"):
        assert (ranks.tolist(), experts.tolist()) == ([0] * 3 + [1] * 6, [0] * 5 + [1] * 4)


def test_batched_gemm():
    (a, (rows,)), (b, (stacked,)) = calls("batched_gemm")
    group = F.one_hot(torch.repeat_interleave(torch.tensor(a.batch_sizes))).double()
    assert_close(rows, torch.einsum("sg,si,gio->so", group, a.lhs, a.rhs), 1e-4)
    assert_close(stacked, torch.einsum("sg,si,so->gio", group, b.lhs, b.rhs), 1e-4)


def test_fused_backward_steps_agree_with_autograd():
    for a, (gradient, probability_gradient, out) in calls("fused_swiglu_weighted_bwd"):
        gate, value = a.o1.requires_grad_().chunk(2, -1)
        expected = F.silu(gate) * value * a.unzipped_probs.requires_grad_()
        expected.backward(a.do2_s)
        assert_close(out, expected.detach(), HALF)
        assert_close(gradient, a.o1.grad, HALF)
        assert_close(probability_gradient, a.unzipped_probs.grad, 1e-4)
    for a, (out,) in calls("cross_entropy_with_softmax_bwd_w_downcast"):
        logits = a.softmax.log().requires_grad_()
        F.cross_entropy(logits.mT, a.label[..., 0], reduction="none").backward(a.loss_grad[..., 0])
        assert_close(out, logits.grad, HALF)
    for a, (out, _) in calls("embedding_grad_add_to_"):
        table = torch.zeros_like(a.main_grad_, requires_grad=True)
        F.embedding(a.token_indices, table).backward(a.out_grad)
        assert_close(out, a.main_grad_ + table.grad)


@pytest.mark.skipif(not HAS_AVX512, reason="Paddle's kernel dies with SIGILL")
def test_placeholder_outputs_are_not_compared():
    x, weight = 'Tensor([3, 20],"float32")', 'Tensor([20],"float32")'
    verdict = check(
        f"paddle.incubate.nn.functional.fused_layer_norm({x}, {weight}, {weight}, 1e-05, )", backward=False
    )
    assert verdict.category in ("pass", "unsupported")
