# The causes of failures with Paddle 3.3.1's CPU wheel and numpy 2.4. docs/logs.md has the format.
# They are model-labelled: each was judged against float64, finite differences and Paddle's docstrings.
# Paddle's bugs come first, by id. After them come the differences that are not worth a bug report.
# Never change an id: logs hold them. After any edit, `make docs` writes docs/paddle-bugs.md anew.
version: 2
causes:
  - id: adam-epsilon-formula
    severity: critical
    description: Adam adds epsilon to the corrected second moment, where its docstring's formula adds it to the plain one.
    example: paddle.optimizer.Adam(0.1, parameters=[Tensor([4, 5],"float32")], epsilon=0.1)
    match:
      - api: optimizer.Adam.step
        device: cpu
        mode: accuracy
        stage: compare forward
        symptom: value
        config: epsilon=0\.\d
      - api: optimizer.Adam.step
        device: cpu
        mode: accuracy
        stage: compare forward
        profile: small_gradients
        symptom: value
  - id: adam-tensor-betas
    severity: critical
    description: With betas given as tensors, Adam starts its bias correction from 0.9 and 0.999, whatever they hold.
    example: paddle.optimizer.Adam(0.1, parameters=[Tensor([4, 5],"float32")], beta1=Tensor([],"float32"), beta2=Tensor([],"float32"))
    match:
      - api: optimizer.Adam.step
        device: cpu
        mode: accuracy
        stage: compare forward
        symptom: value
        config: beta[12]=Tensor
  - id: adaptive-log-softmax-tail-not-registered
    severity: critical
    description: AdaptiveLogSoftmaxWithLoss keeps its tail weights in a plain list, outside parameters(), so they are never trained or saved.
    example: paddle.nn.AdaptiveLogSoftmaxWithLoss(8, 9, [4], bias_attr=False)(Tensor([5, 8],"float32"), Tensor([5],"int64"))
    match:
      - api: nn.AdaptiveLogSoftmaxWithLoss.__call__
        device: cpu
        mode: accuracy
        stage: compare forward
        symptom: property
        error: leaves out tail_weights
  - id: addmm-frozen-input
    severity: critical
    description: Backward crashes when a broadcast input is frozen.
    example: paddle.addmm(Tensor([2],"float32"), Tensor([3, 7],"float32"), Tensor([7, 2],"float32"))
    match:
      - api: [addmm, Tensor.addmm, addmm_, Tensor.addmm_]
        device: cpu
        category: paddle_crash
        stage: backward
        pattern: [input, frozen]
  - id: affine-grid-size-one
    severity: critical
    description: With align_corners=True, an output axis of size 1 makes the whole grid NaN.
    example: paddle.nn.functional.affine_grid(Tensor([1, 2, 3],"float32"), list[1,1,1,3,])
    match:
      - api: nn.functional.affine_grid
        device: cpu
        mode: accuracy
        symptom: nan
        config: \[\d+,\d+,(\d+,)*1,
  - id: affine-log-det-not-broadcast
    severity: critical
    description: AffineTransform's log-determinant is not broadcast to x, so a sum over an event counts it once and log_prob is wrong.
    example: paddle.distribution.TransformedDistribution(paddle.distribution.Independent(paddle.distribution.Normal(Tensor([3],"float32"), Tensor([3],"float32")), 1), [paddle.distribution.AffineTransform(Tensor([],"float32"), Tensor([],"float32"))]).log_prob(Tensor([3],"float32"))
    match:
      - api: [distribution.IndependentTransform.*_log_det_jacobian, distribution.StackTransform.*_log_det_jacobian, distribution.TransformedDistribution.log_prob]
        device: cpu
        category: [paddle_accuracy, paddle_error]
        severity: [critical, medium]
        config: AffineTransform
  - id: arange-accumulates-step
    severity: low
    description: 'The step is added up in float32: the last value is 999.803; 999.9 is right.'
    example: paddle.arange(0, 1000, 0.1)
    match:
      - api: [arange, range]
        device: cpu
        mode: accuracy
        category: paddle_accuracy
        symptom: value
  - id: argmax-empty-axis
    severity: lowest
    description: Over an empty axis, the result comes from memory outside the input instead of an error.
    example: paddle.argmax(Tensor([0, 4],"int64"), axis=0)
    settings: {invalid: true}
    match:
      - api: [argmax, Tensor.argmax, argmin, Tensor.argmin, amax, Tensor.amax, amin, Tensor.amin]
        device: cpu
        category: [paddle_unchecked, paddle_crash]
        profile: ordinary
        severity: lowest
  - id: as-strided-beyond-storage
    severity: lowest
    description: A view that reaches outside the storage is taken, and backward writes there.
    example: paddle.as_strided(Tensor([2, 4, 6],"float32"), [8,6], [7,1])
    settings: {invalid: true}
    match:
      - api: [as_strided, Tensor.as_strided]
        device: cpu
        category: [paddle_unchecked, paddle_crash]
        profile: ordinary
        severity: lowest
  - id: as-strided-gradient-of-view
    severity: critical
    description: Where the input of as_strided or narrow is itself a view, the gradient lands on other elements than the forward pass read.
    example: x = Tensor([8],"float32"); a = x[2:]; return paddle.as_strided(a, [2], [2], 12)
    match:
      - api: [as_strided, Tensor.as_strided]
        device: cpu
        mode: accuracy
        stage: compare backward
        pattern: none
        symptom: value
        config: __getitem__|\w\[
      - api: [narrow, Tensor.narrow]
        device: cpu
        mode: accuracy
        stage: compare backward
        pattern: none
        symptom: value
        config: is_contiguous=False
  - id: asgd-weight-decay-formula
    severity: critical
    description: ASGD stores the weight decay with the gradients, where its docstring's formula adds it after their mean.
    example: paddle.optimizer.ASGD(0.1, parameters=[Tensor([4, 5],"float32")], batch_num=3, weight_decay=0.2)
    match:
      - api: optimizer.ASGD.step
        device: cpu
        mode: accuracy
        stage: compare forward
        symptom: value
        config: weight_decay=
  - id: atan2-integers-in-float32
    severity: low
    description: 'Integers give a float64 result that was computed in float32: -2.49809170; -2.49809154 is right.'
    example: paddle.atan2(Tensor([9],"int64"), Tensor([9],"int64"))
    match:
      - api: [atan2, Tensor.atan2]
        dtype: [int32, int64]
        device: cpu
        mode: accuracy
        category: paddle_accuracy
        symptom: value
  - id: attention-causal-mask-finite
    severity: lowest
    description: The causal mask adds -1e4 instead of -inf, so with larger scores a query takes the value of a later key.
    example: paddle.nn.functional.scaled_dot_product_attention(Tensor([1, 6, 2, 8],"float32"), Tensor([1, 6, 2, 8],"float32"), Tensor([1, 6, 2, 8],"float32"), is_causal=True)
    settings: {values: all}
    match:
      - api: [nn.functional.scaled_dot_product_attention, compat.nn.functional.scaled_dot_product_attention, nn.functional.flash_attention.flash_attention, nn.functional.flash_attn_qkvpacked]
        device: cpu
        mode: accuracy
        category: paddle_edge
        stage: compare forward
        profile: [huge, offset, near_100, squares_overflow]
        config: (?i)causal=True
      - api: compat.nn.MultiheadAttention.__call__
        device: cpu
        mode: accuracy
        stage: compare forward
        profile: [huge, squares_overflow, near_100, offset]
        config: is_causal=True
  - id: attention-scale-zero
    severity: critical
    description: scale=0.0 is taken for None, so scores are scaled by 1/sqrt(head_dim) and the weights are not uniform.
    example: paddle.nn.functional.scaled_dot_product_attention(Tensor([1, 6, 2, 8],"float32"), Tensor([1, 6, 2, 8],"float32"), Tensor([1, 6, 2, 8],"float32"), scale=0.0)
    match:
      - api: nn.functional.scaled_dot_product_attention
        device: cpu
        mode: accuracy
        category: paddle_accuracy
        config: scale=0(\.0)?[,)]
  - id: auto-recompute-assigned-constant
    severity: critical
    description: With auto-recompute, a Normal whose parameters are numbers gives infinite gradients.
    example: paddle.distribution.Normal(0.5, 2.0).log_prob(Tensor([5],"float32"))
    settings: {mode: cinn_vs_dygraph}
    match:
      - api: distribution.Normal.log_prob
        device: cpu
        mode: cinn_vs_dygraph
        stage: compare backward
        pattern: none
        symptom: [inf, nan]
        config: Normal\(-?\d
  - id: auto-recompute-detach
    severity: critical
    description: With auto-recompute, a value that is used both with and without detach gets a wrong gradient.
    example: x = Tensor([4],"float32"); t = x.tanh(); c = t + t.detach() * 0.5; return (c + x).sin()
    settings: {mode: cinn_vs_dygraph}
    match:
      - api: [sin, Tensor.sin, sin_, Tensor.sin_, Tensor.detach, Tensor.detach_, Tensor.__add__]
        device: cpu
        mode: cinn_vs_dygraph
        stage: compare backward
        pattern: none
        symptom: value
        config: \.detach\(
  - id: avg-pool-backward-in-float32
    severity: low
    description: Backward takes 1 / window size in float32, so float64 gradients are off by 3e-8.
    example: paddle.nn.functional.avg_pool1d(Tensor([1, 2, 7],"float64"), 3)
    match:
      - api: ['nn.functional.avg_pool?d', 'nn.AvgPool?[Dd].__call__', 'nn.functional.adaptive_avg_pool?d', 'nn.AdaptiveAvgPool?[Dd].__call__']
        dtype: float64
        device: cpu
        mode: accuracy
        stage: backward
        pattern: none
        symptom: value
  - id: avg-pool-divisor-override
    severity: critical
    description: divisor_override rescales the mean by the full kernel size, so a window that reaches into the padding gives more than sum / divisor.
    example: paddle.nn.functional.avg_pool2d(Tensor([1, 2, 5, 5],"float32"), 3, 2, 1, divisor_override=5)
    match:
      - api: [nn.functional.avg_pool2d, nn.functional.avg_pool3d]
        device: cpu
        mode: accuracy
        stage: compare
        pattern: none
        config: divisor_override=\d
  - id: avg-pool-uneven-padding
    severity: critical
    description: With exclusive=False and more padding after than before (SAME included), the last window is divided by too few elements.
    example: paddle.nn.functional.avg_pool1d(Tensor([1, 2, 7],"float32"), 2, 2, "SAME", exclusive=False)
    match:
      - api: nn.functional.avg_pool?d
        device: cpu
        mode: accuracy
        symptom: value
        config: (?i)(same|list\[\d+,\d+,).*exclusive=False
  - id: batch-norm-eval-batch-statistics
    severity: critical
    description: With training=False and use_global_stats=False, forward uses the batch statistics but backward treats them as constants.
    example: paddle.nn.functional.batch_norm(Tensor([7, 3],"float32"), Tensor([3],"float32"), Tensor([3],"float32"), Tensor([3],"float32"), Tensor([3],"float32"), use_global_stats=False)
    match:
      - api: nn.functional.batch_norm
        device: cpu
        mode: accuracy
        stage: backward
        pattern: none
        symptom: value
        config: ^(?!.*training=True).*use_global_stats=False
      - api: nn.BatchNorm*.__call__
        device: cpu
        mode: accuracy
        stage: compare backward
        pattern: none
        symptom: value
        config: (use_global_stats=False|trainable_statistics=True).*\.eval\(\)
  - id: batch-norm-gradient-needs-both
    severity: critical
    description: batch_norm gives its weight and bias no gradient unless both are given and both want one.
    example: paddle.nn.functional.batch_norm(Tensor([2, 3, 4],"float32"), Tensor([3],"float32"), Tensor([3],"float32"), Tensor([3],"float32"), Tensor([3],"float32"), data_format="NCL")
    match:
      - api: [nn.functional.batch_norm, nn.BatchNorm*.__call__]
        device: cpu
        mode: accuracy
        stage: compare backward
        pattern: [input, frozen]
        symptom: missing
      - api: [nn.functional.batch_norm, nn.BatchNorm*.__call__]
        device: cpu
        mode: accuracy
        stage: backward
        symptom: missing
      - api: nn.Sequential.__call__
        device: cpu
        mode: accuracy
        stage: compare backward
        pattern: [input, frozen]
        symptom: missing
        config: BatchNorm
      - api: [nn.functional.batch_norm, nn.BatchNorm*.__call__]
        device: cpu
        mode: '*_vs_dygraph'
        stage: compare backward
        pattern: none
        symptom: value
        error: 'gradient of (self\.)?(weight|bias).*dygraph 0\.0 \(0 in float64\); off by'
        config: '_attr=False|stop_gradient=True|^(?!.*bias=).*weight=|^(?!.*weight=).*bias='
  - id: bce-with-logits-gradient-at-zero
    severity: high
    description: 'At a logit of exactly 0 the gradient is off by 1: -0.5 where 0.5 is right.'
    example: paddle.nn.functional.binary_cross_entropy_with_logits(Tensor([6],"float32"), Tensor([6],"float32",stop_gradient=True))
    settings: {values: all}
    match:
      - api: [nn.functional.binary_cross_entropy_with_logits, nn.BCEWithLogitsLoss.__call__, nn.functional.sigmoid_focal_loss]
        device: cpu
        mode: accuracy
        stage: compare backward
        pattern: none
        symptom: value
        error: logit=-?0\.0\b
      - api: [nn.functional.binary_cross_entropy_with_logits, nn.BCEWithLogitsLoss.__call__]
        device: cpu
        mode: cinn_vs_dygraph
        stage: compare backward
        pattern: none
        symptom: value
        error: logit=-?0\.0\b
  - id: beta-sample-squeezes
    severity: critical
    description: Beta.sample squeezes its last axis, so it drops a batch axis of size 1, and in static mode the cvine method of LKJCholesky raises.
    example: paddle.distribution.Beta(Tensor([3, 1],"float32"), Tensor([3, 1],"float32")).sample([5])
    match:
      - api: distribution.Beta.sample
        device: cpu
        mode: accuracy
        stage: compare forward
        symptom: shape
      - api: distribution.LKJCholesky.sample
        device: cpu
        mode: ['*_vs_dygraph', inference]
        symptom: error
        error: ReshapeOp is invalid
        config: cvine
  - id: bilinear-empty-features
    severity: critical
    description: With no input features, bilinear returns memory that it never wrote instead of the bias.
    example: paddle.nn.functional.bilinear(Tensor([3, 0],"float32"), Tensor([3, 5],"float32"), Tensor([2, 0, 5],"float32"), Tensor([1, 2],"float32"))
    match:
      - api: nn.functional.bilinear
        device: cpu
        stage: compare forward
        config: Tensor\(\[[^\]]*\b0\b
  - id: bilinear-initializer-kernel
    severity: critical
    description: The kernel of the Bilinear initializer is neither symmetric nor bilinear, because it takes i / size for i // size.
    example: paddle.nn.initializer.Bilinear()(Tensor([2, 1, 4, 4],"float32"))
    match:
      - api: nn.initializer.Bilinear.__call__
        device: cpu
        mode: accuracy
        stage: compare forward
        symptom: value
  - id: bincount-empty-dtype
    severity: critical
    description: With weights, the result for an empty input is int64 instead of the dtype of the weights, so histogramdd raises in static mode.
    example: paddle.bincount(Tensor([0],"int64"), Tensor([0],"float64"))
    match:
      - api: [bincount, Tensor.bincount]
        device: cpu
        mode: accuracy
        stage: compare forward
        symptom: dtype
        config: Tensor\(\[[^\]]*\b0\b
      - api: [histogramdd, Tensor.histogramdd]
        device: cpu
        mode: ['*_vs_dygraph', inference]
        stage: [static forward, inference forward]
        symptom: error
        error: does not match the type of data \(int64\)
        config: Tensor\(\[[^\]]*\b0\b
  - id: birnn-backward-cell-state
    severity: medium
    description: BiRNN takes the backward cell's zero state from the forward cell, so cells of two sizes raise.
    example: paddle.nn.BiRNN(paddle.nn.GRUCell(4, 5), paddle.nn.GRUCell(4, 3))(Tensor([2, 3, 4],"float32"))
    match:
      - api: nn.BiRNN.__call__
        device: cpu
        stage: dygraph forward
        symptom: error
        error: In operator matmul
  - id: bitwise-out-not-written
    severity: critical
    description: The documented out tensor is never written.
    example: paddle.bitwise_not(Tensor([5],"int64"), out=Tensor([5],"int64"))
    match:
      - api: [bitwise_not, Tensor.bitwise_not, bitwise_not_, Tensor.bitwise_not_, bitwise_and, Tensor.bitwise_and, bitwise_and_, Tensor.bitwise_and_, bitwise_or, Tensor.bitwise_or, bitwise_or_, Tensor.bitwise_or_, bitwise_xor, Tensor.bitwise_xor, bitwise_xor_, Tensor.bitwise_xor_, Tensor.bitwise_*, bitwise_*_shift]
        device: cpu
        category: paddle_accuracy
        stage: compare forward
        config: out=Tensor
  - id: bmm-empty-inner-size
    severity: critical
    description: With an inner size of 0, bmm returns memory that it never wrote instead of zeros.
    example: paddle.bmm(Tensor([2, 3, 0],"float32"), Tensor([2, 0, 4],"float32"))
    match:
      - api: [bmm, Tensor.bmm]
        device: cpu
        stage: compare forward
        config: Tensor\(\[[^\]]*\b0\b
  - id: bool-of-negative
    severity: critical
    description: Negative numbers and NaN are False, as if the test were x > 0; True is right.
    example: paddle.Tensor.__bool__(Tensor([],"float32"))
    match:
      - api: [Tensor.__bool__, Tensor.__nonzero__]
        device: cpu
        symptom: value
  - id: box-coder-float64-variances
    severity: critical
    description: Decoding float64 boxes reads the float32 list of variances as float64, which gives garbage.
    example: paddle.vision.ops.box_coder(Tensor([2, 4],"float64"), list[0.5,0.5,0.25,0.25], Tensor([3, 2, 4],"float64"), "decode_center_size")
    match:
      - api: vision.ops.box_coder
        dtype: float64
        device: cpu
        mode: accuracy
        stage: compare forward
        config: (list\[|tuple\().*decode_center_size
  - id: box-coder-no-variances
    severity: medium
    description: prior_box_var=None raises TypeError, though it is documented.
    example: paddle.vision.ops.box_coder(Tensor([2, 4],"float32"), None, Tensor([3, 4],"float32"))
    match:
      - api: vision.ops.box_coder
        device: cpu
        category: paddle_error
        error: prior_box_var must be
  - id: box-coder-unnormalised-centre
    severity: critical
    description: Encoding with box_normalized=False puts the centre of the target half a pixel from that of an equal prior, so decoding does not undo it.
    example: paddle.vision.ops.box_coder(Tensor([2, 4],"float32"), Tensor([2, 4],"float32"), Tensor([3, 4],"float32"), box_normalized=False)
    match:
      - api: vision.ops.box_coder
        device: cpu
        mode: accuracy
        stage: compare forward
        config: ^(?!.*decode_center_size).*False
  - id: broadcast-tensors-frozen-input
    severity: critical
    description: The backward pass of broadcast_tensors crashes when an input is frozen or an output is unused, and so do those of many distributions.
    example: paddle.broadcast_tensors([Tensor([3, 1],"float32"), Tensor([2, 1, 4],"float32")])
    match:
      - api: [broadcast_tensors, Tensor.broadcast_tensors]
        device: cpu
        category: paddle_crash
        stage: backward
        pattern: [input, frozen, output]
      - api: [distribution.Bernoulli.log_prob, distribution.Bernoulli.prob, distribution.Bernoulli.cdf, distribution.Beta.*, distribution.Binomial.*, distribution.Cauchy.*, distribution.Gumbel.rsample, distribution.Laplace.*, distribution.Multinomial.log_prob, distribution.Multinomial.prob, distribution.StudentT.*]
        device: cpu
        category: paddle_crash
        stage: dygraph backward
        symptom: SIGSEGV
      - api: [distribution.kl_divergence, distribution.Independent.*, distribution.TransformedDistribution.*]
        device: cpu
        category: paddle_crash
        stage: dygraph backward
        symptom: SIGSEGV
        config: Bernoulli|Beta|Binomial|Cauchy|Laplace|StudentT
  - id: categorical-no-batch-shape
    severity: medium
    description: Categorical never calls its base constructor, so batch_shape, event_shape and Independent raise AttributeError.
    example: paddle.distribution.Categorical(Tensor([3, 5],"float32")).batch_shape
    match:
      - api: [distribution.Categorical.*_shape, distribution.Independent.*]
        device: cpu
        stage: dygraph forward
        symptom: error
        error: '''Categorical'' object has no attribute'
  - id: categorical-probs-disagree
    severity: critical
    description: Categorical.probs and log_prob divide the logits by their sum, while sample and entropy take their softmax.
    example: paddle.distribution.Categorical(Tensor([5],"float32")).probs(Tensor([4],"int64"))
    match:
      - api: [distribution.Categorical.probs, distribution.Categorical.prob, distribution.Categorical.log_prob]
        device: cpu
        mode: accuracy
        stage: compare
        pattern: none
        symptom: value
  - id: categorical-sample-tuple
    severity: medium
    description: For a batch, Categorical.sample raises on a shape that is a tuple.
    example: paddle.distribution.Categorical(Tensor([3, 5],"float32")).sample(tuple(10,))
    match:
      - api: distribution.Categorical.sample
        device: cpu
        stage: dygraph forward
        symptom: error
        error: can only concatenate tuple
  - id: cdist-empty-shape
    severity: critical
    description: With no rows or no features, cdist drops the batch axes from its result.
    example: paddle.cdist(Tensor([2, 0, 7],"float32"), Tensor([2, 4, 7],"float32"))
    match:
      - api: [cdist, Tensor.cdist]
        device: cpu
        mode: accuracy
        stage: compare forward
        symptom: shape
        config: Tensor\(\[[^\]]*\b0\b
  - id: ceil-mode-extra-window
    severity: critical
    description: ceil_mode adds a last window that starts past the input, and fills it with NaN or -3.4e38.
    example: paddle.nn.functional.max_pool1d(Tensor([1, 2, 5],"float32"), 2, 2, 1, ceil_mode=True)
    match:
      - api: ['nn.functional.avg_pool?d', 'nn.functional.max_pool?d', 'nn.functional.lp_pool?d']
        device: cpu
        symptom: shape
        config: ceil_mode=True
      - api: nn.functional.max_pool?d
        device: cpu
        category: paddle_crash
        stage: backward
        pattern: none
        config: ceil_mode=True
      - api: compat.nn.AvgPool?d.__call__
        device: cpu
        mode: accuracy
        stage: compare forward
        symptom: shape
        config: 'True'
  - id: celu-gradient-nan
    severity: high
    description: The gradient at large positive x is NaN; 1 is right.
    example: paddle.nn.functional.celu(Tensor([6],"float32"))
    settings: {values: all}
    match:
      - api: [nn.functional.celu, nn.CELU.__call__]
        device: cpu
        mode: accuracy
        category: paddle_edge
        stage: compare backward
        profile: [huge, near_100, offset, squares_overflow]
  - id: chain-transform-inverse-shape
    severity: medium
    description: ChainTransform.inverse_shape goes through its parts in forward order, and raises.
    example: paddle.distribution.ChainTransform([paddle.distribution.ReshapeTransform([2,3], [6]), paddle.distribution.StickBreakingTransform()]).inverse_shape([4,7])
    match:
      - api: distribution.ChainTransform.inverse_shape
        device: cpu
        stage: dygraph forward
        symptom: error
        error: Event shape mismatch
  - id: cholesky-solve-frozen-factor
    severity: critical
    description: Backward crashes when the factor is frozen.
    example: paddle.linalg.cholesky_solve(Tensor([4, 3],"float32"), Tensor([4, 4],"float32"))
    match:
      - api: [linalg.cholesky_solve, Tensor.cholesky_solve]
        device: cpu
        category: paddle_crash
        stage: backward
        pattern: [input, frozen]
  - id: cinn-batch-norm-stale-statistics
    severity: critical
    description: On the way to CINN, a batch norm in eval mode does not see the statistics that it updated earlier in the same program.
    example: x = Tensor([2, 3, 4, 4],"float32"); n = paddle.nn.BatchNorm2D(3); y = n(x); n.eval(); return y, n(x)
    settings: {mode: cinn_vs_dygraph}
    match:
      - api: nn.BatchNorm*
        device: cpu
        mode: cinn_vs_dygraph
        stage: compare
        pattern: none
        symptom: value
        config: \.eval\(\)
  - id: class-center-sample-ignores-seed
    severity: critical
    description: The sampled centres differ between two runs after the same paddle.seed.
    example: paddle.nn.functional.class_center_sample(Tensor([4],"int64"), 50, 12)
    match:
      - api: nn.functional.class_center_sample
        device: cpu
        mode: accuracy
        symptom: unrepeatable
  - id: clip-default-bounds
    severity: lowest
    description: clip replaces a missing bound by a finite one, so inf becomes 3.4e38 and the largest int64 is lowered.
    example: paddle.clip(Tensor([6],"float32"), min=0.5)
    settings: {values: all}
    match:
      - api: [clip, Tensor.clip, Tensor.clip_, clamp, Tensor.clamp, Tensor.clamp_]
        device: cpu
        category: paddle_edge
        stage: compare forward
        profile: [inf, minus_inf_rows, extreme_integers]
      - api: [cdist, Tensor.cdist, nn.functional.cosine_similarity, nn.CosineSimilarity.__call__, nn.functional.multi_margin_loss, nn.MultiMarginLoss.__call__]
        device: cpu
        mode: accuracy
        category: paddle_edge
        stage: compare forward
        profile: '*inf*'
      - api: [nn.functional.triplet_margin_loss, nn.TripletMarginLoss.__call__, nn.functional.triplet_margin_with_distance_loss, nn.TripletMarginWithDistanceLoss.__call__]
        device: cpu
        mode: accuracy
        stage: compare forward
        profile: '*inf*'
        symptom: inf
      - api: nn.functional.cosine_similarity
        dtype: float64
        device: cpu
        mode: cinn_vs_dygraph
        stage: compare
        profile: ['*inf*', squares_overflow]
      - api: nn.functional.triplet_margin_loss
        dtype: float64
        device: cpu
        mode: cinn_vs_dygraph
        stage: compare backward
        profile: [inf, minus_inf_rows]
        symptom: value
  - id: compat-split-empty-axis
    severity: critical
    description: An axis of size 0 is split into no pieces, where torch.split, which the docstring says that it follows, gives one.
    example: paddle.compat.split(Tensor([0, 2],"float32"), 3)
    match:
      - api: compat.split
        device: cpu
        mode: accuracy
        stage: compare forward
        symptom: structure
        config: Tensor\(\[[^\]]*\b0\b
  - id: constant-folding-if
    severity: medium
    description: The predictor raises when it folds an if whose condition is constant, because the copy of it has no branches.
    example: paddle.distribution.Poisson(0.5).entropy()
    settings: {mode: inference}
    match:
      - api: distribution.Poisson.entropy
        device: cpu
        mode: inference
        stage: inference forward
        symptom: error
        error: of regions must be equal to 2
  - id: constant-folding-layer-norm
    severity: medium
    description: The predictor raises when it folds a layer norm whose input is a weight.
    example: x = Tensor([2, 4],"float32"); w = Tensor([2, 4],"float32"); return x + paddle.nn.functional.layer_norm(w, [4])
    settings: {mode: inference}
    match:
      - api: '*'
        device: cpu
        mode: inference
        stage: inference forward
        symptom: error
        culprit: constant_folding_pass
        error: holds no memory
        config: layer_norm|nn\.Transformer\(
  - id: constant-folding-loop-hangs
    severity: medium
    description: With constant_folding_pass, the predictor never leaves the loop of RNN, BiRNN or an LSTM with proj_size.
    example: paddle.nn.RNN(paddle.nn.GRUCell(4, 5))(Tensor([2, 3, 4],"float32"))
    settings: {mode: inference}
    flaky: true
    match:
      - api: [nn.RNN.__call__, nn.BiRNN.__call__]
        device: cpu
        mode: inference
        category: timeout
        stage: inference forward
      - api: nn.LSTM.__call__
        device: cpu
        mode: inference
        category: timeout
        stage: inference forward
        config: proj_size
  - id: continuous-bernoulli-variance
    severity: critical
    description: 'Outside the default lims, which mark the unstable region, the float32 variance still cancels: at a probability of 0.498 it is 0.018, where 0.083 is right.'
    example: paddle.distribution.ContinuousBernoulli(Tensor([40],"float32")).variance
    match:
      - api: distribution.ContinuousBernoulli.variance
        device: cpu
        stage: compare
        pattern: none
        symptom: value
  - id: conv-kernel-too-large
    severity: lowest
    description: A kernel that is larger than the padded input gives a result with negative sizes, or kills the process, instead of raising.
    example: paddle.nn.functional.conv2d(Tensor([1, 2, 3, 3],"float32"), Tensor([2, 2, 5, 5],"float32"))
    settings: {invalid: true}
    flaky: true
    match:
      - api: ['nn.functional.conv?d', 'conv?d']
        device: cpu
        category: [paddle_unchecked, paddle_crash]
        profile: ordinary
        severity: lowest
  - id: conv-same-padding-resets-dilation
    severity: critical
    description: SAME padding silently resets the dilation to 1.
    example: paddle.nn.functional.conv1d(Tensor([1, 2, 9],"float32"), Tensor([3, 2, 3],"float32"), padding="SAME", dilation=2)
    match:
      - api: ['nn.functional.conv?d', 'nn.functional.conv?d_transpose']
        device: cpu
        mode: accuracy
        category: paddle_accuracy
        config: (?i)same.*dilation=\S*[2-9]
  - id: cov-centres-one-factor
    severity: lowest
    description: 'Only one factor is centred, so a common offset destroys the result: 0.061 where -1.429 is right.'
    example: paddle.linalg.cov(Tensor([3, 7],"float64"))
    settings: {values: all}
    match:
      - api: [linalg.cov, Tensor.cov, linalg.corrcoef, Tensor.corrcoef]
        device: cpu
        mode: accuracy
        category: paddle_edge
        stage: compare
        profile: [offset, inf, huge, squares_overflow]
      - api: [linalg.cov, Tensor.cov, linalg.corrcoef, Tensor.corrcoef]
        device: cpu
        mode: inference
        stage: compare forward
        profile: offset
        culprit: oneDNN kernel
  - id: crop-empty-gradient-shape
    severity: critical
    description: The gradient of an empty input has the shape of the result instead of its own.
    example: paddle.crop(Tensor([0, 5],"float32"), [0,3], [0,1])
    match:
      - api: crop
        device: cpu
        stage: compare backward
        pattern: none
        symptom: shape
        config: Tensor\(\[[^\]]*\b0\b
  - id: cross-entropy-label-truncated
    severity: lowest
    description: An int64 label is cut to 32 bits before its range is checked, so 2^32 counts as class 0.
    example: paddle.nn.functional.softmax_with_cross_entropy(Tensor([3, 4],"float32",stop_gradient=True), Tensor([3, 1],"int64"))
    settings: {values: invalid}
    match:
      - api: [nn.functional.cross_entropy, nn.functional.softmax_with_cross_entropy]
        device: cpu
        category: [paddle_unchecked, paddle_crash, timeout]
        profile: invalid_*far_past_end
  - id: cross-entropy-second-backward
    severity: critical
    description: A second backward pass through a kept graph gives a wrong gradient.
    example: paddle.nn.functional.cross_entropy(Tensor([2, 10],"float32"), Tensor([2],"int64"))
    match:
      - api: [nn.functional.cross_entropy, nn.CrossEntropyLoss.__call__, nn.functional.softmax_with_cross_entropy, nn.functional.npair_loss]
        device: cpu
        mode: accuracy
        stage: compare backward
        pattern: twice
  - id: cross-entropy-smoothing-ignored-label
    severity: medium
    description: With label_smoothing, ignore_index has no effect, so an ignored label of 255 raises, and one that is a class counts in the loss.
    example: paddle.nn.functional.cross_entropy(Tensor([7, 4],"float32",stop_gradient=True), Tensor([7],"int64"), ignore_index=255, label_smoothing=0.25)
    match:
      - api: [nn.functional.cross_entropy, nn.CrossEntropyLoss.__call__]
        device: cpu
        stage: dygraph forward
        symptom: error
        error: Illegal index value
  - id: cross-frozen-input
    severity: critical
    description: Backward crashes when an operand is frozen.
    example: paddle.cross(Tensor([3, 3],"float32"), Tensor([3, 3],"float32"))
    match:
      - api: [cross, Tensor.cross, linalg.cross]
        device: cpu
        category: paddle_crash
        stage: backward
        pattern: [input, frozen]
  - id: ctc-loss-empty-labels
    severity: critical
    description: A batch whose labels are all empty dies with SIGFPE.
    example: paddle.nn.functional.ctc_loss(Tensor([4, 2, 3],"float32"), Tensor([2, 0],"int32"), Tensor([2],"int64"), Tensor([2],"int64"))
    match:
      - api: nn.functional.ctc_loss
        device: cpu
        category: paddle_crash
        stage: dygraph forward
        config: Tensor\(\[[^\]]*\b0\b
  - id: ctc-loss-label-unchecked
    severity: lowest
    description: A label beyond the classes is taken instead of raising.
    example: paddle.nn.functional.ctc_loss(Tensor([9, 3, 5],"float32"), Tensor([3, 4],"int32"), Tensor([3],"int64"), Tensor([3],"int64"))
    settings: {values: invalid}
    match:
      - api: nn.functional.ctc_loss
        device: cpu
        category: [paddle_unchecked, paddle_crash, timeout]
        profile: invalid_*
  - id: ctc-loss-underflows
    severity: high
    description: 'Probabilities underflow before their logarithm is taken: the loss is 97.8 where 137.1 is right.'
    example: paddle.nn.functional.ctc_loss(Tensor([9, 3, 5],"float32"), Tensor([3, 4],"int32"), Tensor([3],"int64"), Tensor([3],"int64"))
    settings: {values: all}
    match:
      - api: [nn.functional.ctc_loss, nn.CTCLoss.__call__]
        device: cpu
        mode: accuracy
        category: paddle_edge
        stage: compare
        profile: [near_100, huge, '*inf*', squares_overflow]
  - id: cummax-0d-backward
    severity: medium
    description: Backward raises an index error for a 0-D input; right is the upstream gradient.
    example: paddle.cummax(Tensor([],"float32"), 0)
    match:
      - api: [cummax, Tensor.cummax, cummin, Tensor.cummin]
        device: cpu
        stage: backward
        pattern: none
        error: scatter cpu kernel
  - id: deform-conv-frozen-inputs
    severity: critical
    description: With a mask, backward crashes when only the image wants a gradient.
    example: paddle.vision.ops.deform_conv2d(Tensor([1, 1, 5, 5],"float32"), Tensor([1, 18, 3, 3],"float32"), Tensor([2, 1, 3, 3],"float32"), mask=Tensor([1, 9, 3, 3],"float32"))
    match:
      - api: vision.ops.deform_conv2d
        device: cpu
        category: paddle_crash
        stage: backward
        pattern: [input, frozen]
  - id: diag-embed-no-gradient
    severity: critical
    description: The result has no gradient at all; it should be the diagonal of the upstream gradient.
    example: paddle.diag_embed(Tensor([2, 3],"float32"))
    match:
      - api: [diag_embed, Tensor.diag_embed]
        device: cpu
        mode: accuracy
        stage: compare backward
        pattern: none
        symptom: missing
  - id: diagonal-scatter-y-gradient
    severity: critical
    description: y gets no gradient; it should get the diagonal of the upstream gradient.
    example: paddle.diagonal_scatter(Tensor([4, 5],"float32"), Tensor([3],"float32"), -1)
    match:
      - api: [diagonal_scatter, Tensor.diagonal_scatter, fill_diagonal_tensor*, Tensor.fill_diagonal_tensor*]
        device: cpu
        mode: accuracy
        stage: compare backward
        pattern: none
        symptom: missing
        error: gradient of y
  - id: dice-loss-epsilon
    severity: critical
    description: Epsilon is left out of the numerator, where the docstring's formula has it.
    example: paddle.nn.functional.dice_loss(Tensor([2, 3, 4],"float32"), Tensor([2, 3, 1],"int64"), 0.01)
    match:
      - api: nn.functional.dice_loss
        device: cpu
        mode: accuracy
        stage: compare
        pattern: none
        symptom: value
  - id: digamma-gradient-negative
    severity: high
    description: The float32 derivative is wrong for negative x (2.87 at -10.5, where 9.78 is right), and is 0 at 1e30.
    example: paddle.digamma(Tensor([6],"float32"))
    settings: {values: all}
    match:
      - api: [digamma, Tensor.digamma, digamma_, Tensor.digamma_]
        device: cpu
        mode: accuracy
        category: paddle_edge
        stage: compare backward
        profile: [near_100, outside_domain, huge, squares_overflow]
  - id: distribution-parameters-not-broadcast
    severity: critical
    description: Normal, Uniform and Gamma do not broadcast their parameters, so shapes are wrong and Normal.rsample shares one draw across the batch.
    example: paddle.distribution.Normal(Tensor([1],"float32"), Tensor([4],"float32")).mean
    match:
      - api: [distribution.Normal.batch_shape, distribution.Normal.mean, distribution.Normal.variance, distribution.Normal.rsample, distribution.Uniform.batch_shape]
        device: cpu
        mode: accuracy
        stage: compare forward
        config: Tensor\(\[1\]
      - api: distribution.Gamma.sample
        device: cpu
        stage: dygraph forward
        symptom: error
        error: non-singleton dimension
  - id: dot-other-alias
    severity: medium
    description: The documented alias other raises.
    example: paddle.dot(Tensor([3],"float32"), other=Tensor([3],"float32"))
    match:
      - api: [dot, Tensor.dot]
        device: cpu
        stage: dygraph forward
        symptom: error
        error: .
        config: other=
  - id: dropout-vector-downscale
    severity: medium
    description: A vector raises in inference with downscale_in_infer; x * (1 - p) is right.
    example: paddle.nn.functional.dropout(Tensor([7],"float32"), 0.25, training=False, mode="downscale_in_infer")
    match:
      - api: [nn.functional.dropout, nn.Dropout.__call__]
        device: cpu
        category: paddle_error
        error: num_col_dims
  - id: dropout1d-shares-mask
    severity: critical
    description: In dropout1d every sample of the batch loses the same channels.
    example: paddle.nn.functional.dropout1d(Tensor([4, 60, 3],"float32"))
    match:
      - api: nn.functional.dropout1d
        device: cpu
        symptom: property
        error: along axis 0
      - api: nn.functional.dropout1d
        device: cpu
        mode: accuracy
        stage: compare
        pattern: none
        symptom: property
        error: along axis 0
  - id: eigh-batch-gradient
    severity: critical
    description: In a batch the eigenvalue terms of the gradient go to the wrong matrices; finite differences agree with the reference.
    example: paddle.linalg.eigvalsh(Tensor([2, 3, 3],"float64"))
    match:
      - api: [linalg.eigh, linalg.eigvalsh, Tensor.eigvalsh, linalg.eig, Tensor.eig, linalg.pinv, Tensor.pinv]
        device: cpu
        mode: accuracy
        stage: compare backward
        pattern: none
        symptom: value
        config: (eig\w*\((x=)?Tensor\(\[\d+, \d+, \d|pinv\((x=)?Tensor\(\[\d+, \d+, \d.*True)
  - id: eigh-empty-dtype
    severity: critical
    description: The eigenvalues of an empty complex matrix are complex instead of real.
    example: paddle.linalg.eigvalsh(Tensor([0, 0],"complex64"))
    match:
      - api: [linalg.eigh, linalg.eigvalsh, Tensor.eigvalsh, eigvalsh]
        device: cpu
        mode: accuracy
        stage: compare forward
        symptom: dtype
        config: Tensor\(\[[^\]]*\b0\b
  - id: einsum-broadcast-backward
    severity: medium
    description: Backward raises an out-of-bound error when a label of size 1 is broadcast.
    example: paddle.einsum("ab,ab->a", Tensor([2, 1],"float32"), Tensor([2, 5],"float32"))
    match:
      - api: einsum
        device: cpu
        stage: dygraph backward
        error: dimension is out of bound
  - id: embedding-id-unchecked
    severity: lowest
    description: With a padding_idx, an id beyond the table is taken and read outside it, instead of raising.
    example: paddle.nn.functional.embedding(Tensor([6],"int64"), Tensor([4, 2],"float32"), padding_idx=1)
    settings: {values: invalid}
    match:
      - api: nn.functional.embedding
        device: cpu
        category: [paddle_unchecked, paddle_crash, timeout]
        profile: invalid_*
        config: padding_idx=-?\d
  - id: embedding-sparse-padding-gradient
    severity: critical
    description: With sparse=True the row of padding_idx gets a gradient, though it is documented as never updated.
    example: paddle.nn.functional.embedding(Tensor([5],"int64"), Tensor([7, 3],"float32"), padding_idx=2, sparse=True)
    match:
      - api: nn.functional.embedding
        device: cpu
        mode: accuracy
        stage: compare backward
        pattern: none
        config: (?=.*padding_idx=-?\d)(?=.*sparse=True)
  - id: empty-tensor-frozen-input
    severity: critical
    description: With an empty tensor, backward allocates the gradient of a frozen input, and so crashes in stack and raises in matmul, the norms and others.
    example: paddle.stack([Tensor([0, 3],"float32"), Tensor([0, 3],"float32")])
    match:
      - api: '*'
        device: cpu
        category: paddle_error
        stage: backward
        pattern: [input, frozen]
        error: nullptr|should not be null
        config: Tensor\(\[[^\]]*\b0\b
      - api: [stack, Tensor.stack]
        device: cpu
        category: paddle_crash
        stage: backward
        pattern: [input, frozen]
        config: Tensor\(\[[^\]]*\b0\b
  - id: entropy-zero-log-zero
    severity: lowest
    description: 0 * log(0) makes the entropy of Categorical, Multinomial and Geometric NaN or infinite when an outcome is masked or certain.
    example: paddle.distribution.Categorical(Tensor([3, 5],"float32")).entropy()
    settings: {values: all}
    match:
      - api: [distribution.Categorical.entropy, distribution.Categorical.kl_divergence, distribution.kl_divergence]
        device: cpu
        mode: accuracy
        stage: compare
        profile: masked
        config: Categorical
      - api: [distribution.Multinomial.entropy, distribution.Geometric.entropy, distribution.Geometric.rsample]
        device: cpu
        mode: accuracy
        stage: compare
        profile: [impossible, certain]
        symptom: nan
  - id: equal-within-1e-8
    severity: lowest
    description: Floats closer than 1e-8 compare equal, so 3e-90 == 0 is True, and isin, isreal and the histograms are wrong on tiny values.
    example: paddle.Tensor.__eq__(Tensor([6],"float64"), 0.0)
    settings: {values: all}
    match:
      - api: [equal, Tensor.equal, equal_, Tensor.equal_, not_equal, Tensor.not_equal, not_equal_, Tensor.not_equal_, Tensor.__eq__, Tensor.__ne__, isin, Tensor.isin, isreal, Tensor.isreal, equal_all, Tensor.equal_all, compat.equal]
        device: cpu
        mode: accuracy
        category: paddle_edge
        stage: compare
        profile: [tiny, squares_underflow]
      - api: [histogram_bin_edges, Tensor.histogram_bin_edges]
        device: cpu
        mode: accuracy
        stage: compare forward
        profile: [tiny, squares_underflow]
      - api: [histogramdd, Tensor.histogramdd]
        device: cpu
        mode: accuracy
        stage: compare forward
        profile: [tiny, squares_underflow]
      - api: [amin, Tensor.amin, amax, Tensor.amax, pdist]
        device: cpu
        mode: cinn_vs_dygraph
        stage: compare
        profile: [tiny, squares_underflow]
      - api: [max, Tensor.max, compat.max]
        device: cpu
        mode: cinn_vs_dygraph
        stage: compare backward
        profile: [tiny, squares_underflow]
        symptom: value
      - api: [heaviside, Tensor.heaviside]
        device: cpu
        mode: cinn_vs_dygraph
        stage: compare
        profile: [tiny, squares_underflow]
        symptom: value
      - api: linalg.cond
        device: cpu
        mode: cinn_vs_dygraph
        stage: compare backward
        profile: [huge, tiny]
        symptom: value
  - id: exp-complex128-in-float32
    severity: low
    description: 'complex128 is computed in single precision: 77.0399529; 77.0399649 is right.'
    example: paddle.exp(Tensor([9],"complex128"))
    match:
      - api: [exp, Tensor.exp, Tensor.exp_, nn.functional.silu, nn.Silu.__call__, nn.SiLU.__call__]
        dtype: complex128
        device: cpu
        category: paddle_accuracy
        symptom: value
  - id: expand-as-empty
    severity: lowest
    description: Expanding an axis of size 0 reads outside the input instead of raising.
    example: paddle.expand_as(Tensor([0],"int32"), Tensor([2, 3],"int32"))
    settings: {invalid: true}
    match:
      - api: [expand_as, Tensor.expand_as]
        device: cpu
        category: [paddle_unchecked, paddle_crash]
        profile: ordinary
        severity: lowest
  - id: fft-frequencies-odd-size
    severity: critical
    description: With an odd n_fft, fft_frequencies and compute_fbank_matrix spread the bins up to sr/2, though the last one lies below it.
    example: paddle.audio.functional.fft_frequencies(8000, 7)
    match:
      - api: [audio.functional.compute_fbank_matrix, audio.functional.fft_frequencies]
        device: cpu
        stage: compare forward
        symptom: value
        config: (\(\d+, |n_fft=)\d*[13579][,)]
  - id: fft-repeated-axes
    severity: lowest
    description: An axis that is given twice kills the process instead of raising.
    example: paddle.fft.rfft2(Tensor([2, 3, 7],"float32"), axes=[2,-1])
    settings: {invalid: true}
    flaky: true
    match:
      - api: [fft.rfft2, fft.rfftn]
        device: cpu
        category: [paddle_unchecked, paddle_crash]
        profile: ordinary
        severity: lowest
  - id: fill-diagonal-negative-offset
    severity: critical
    description: With a negative offset in a tall matrix, the end of the diagonal is left unfilled.
    example: paddle.Tensor.fill_diagonal_(Tensor([5, 3],"float32"), 2.0, -1)
    match:
      - api: Tensor.fill_diagonal_
        device: cpu
        mode: accuracy
        category: paddle_accuracy
        config: offset=-|\), [^,]+, -\d
  - id: fill-diagonal-vector
    severity: lowest
    description: A vector dies with SIGFPE instead of raising.
    example: paddle.Tensor.fill_diagonal_(Tensor([9],"float32"), 2.5, wrap=True)
    settings: {invalid: true}
    match:
      - api: Tensor.fill_diagonal_
        device: cpu
        category: [paddle_unchecked, paddle_crash]
        profile: ordinary
        severity: lowest
  - id: float-setting-in-float32
    severity: low
    description: Many kernels take a Python float, such as alpha, p or a fill value, as float32, so a float64 result has 7 digits instead of 16.
    example: paddle.addmm(Tensor([2, 2],"float64"), Tensor([2, 3],"float64"), Tensor([3, 2],"float64"), alpha=0.1)
    match:
      - api: [addmm, Tensor.addmm, addmm_, Tensor.addmm_, baddbmm, Tensor.baddbmm, baddbmm_, Tensor.baddbmm_, renorm, Tensor.renorm, renorm_, Tensor.renorm_]
        dtype: float64
        device: cpu
        mode: accuracy
        symptom: [value, float32-scalar]
        severity: low
      - api: [diag, Tensor.diag]
        dtype: [float64, int32, int64, complex128]
        device: cpu
        mode: accuracy
        stage: compare forward
        symptom: [value, float32-scalar]
        severity: low
        config: padding_value|\), -?\d+, -?\d
      - api: Tensor.fill_diagonal_
        dtype: float64
        device: cpu
        stage: compare forward
        severity: low
        config: \d\.\d
      - api: incubate.nn.functional.fused_dropout_add
        dtype: float64
        device: cpu
        category: paddle_accuracy
        symptom: [value, float32-scalar]
        severity: low
      - api: [nn.functional.batch_norm, nn.BatchNorm*.__call__]
        dtype: float64
        device: cpu
        mode: accuracy
        stage: compare forward
        severity: low
        error: running_\w+ after the call
      - api: [nn.functional.batch_norm, nn.BatchNorm*.__call__]
        dtype: float64
        device: cpu
        mode: cinn_vs_dygraph
        severity: low
        error: running_(mean|var) after
      - api: [nn.functional.celu, nn.CELU.__call__, nn.functional.elu, nn.ELU.__call__, nn.functional.elu_, nn.functional.selu, nn.SELU.__call__, nn.functional.hardtanh, nn.functional.hardtanh_, nn.functional.rrelu, stanh, Tensor.stanh]
        dtype: float64
        device: cpu
        mode: accuracy
        category: paddle_accuracy
        symptom: [value, float32-scalar]
        severity: low
      - api: [nn.functional.label_smooth, nn.functional.cross_entropy]
        dtype: float64
        device: cpu
        mode: accuracy
        symptom: [value, float32-scalar]
        severity: low
        config: label_smooth(\(|ing=0\.\d*[1-9])
      - api: [pow, Tensor.pow, pow_, Tensor.pow_, Tensor.__pow__]
        dtype: float64
        device: cpu
        mode: accuracy
        category: paddle_accuracy
        symptom: [value, float32-scalar]
        severity: low
        config: \d\.\d
      - api: [sparse.deg2rad, sparse.rad2deg]
        dtype: float64
        device: cpu
        mode: accuracy
        symptom: value
        severity: low
      - api: [sparse.multiply, sparse.divide, sparse.pow]
        dtype: float64
        device: cpu
        symptom: [float32-scalar, value]
        severity: low
        config: \d\.\d
      - api: [trapezoid, Tensor.trapezoid, cumulative_trapezoid, Tensor.cumulative_trapezoid]
        dtype: float64
        device: cpu
        symptom: [float32-scalar, value]
        severity: low
        config: dx=\d
      - api: [where*, Tensor.where*]
        dtype: float64
        device: cpu
        stage: compare forward
        symptom: [value, float32-scalar]
        severity: low
        config: '[ =]-?\d+\.\d'
      - api: [dist, Tensor.dist, linalg.norm, Tensor.norm, linalg.vector_norm, norm, cdist, Tensor.cdist, pdist, nn.functional.pdist, nn.functional.pairwise_distance, nn.functional.triplet_margin_loss, nn.TripletMarginLoss.__call__]
        dtype: [float64, complex128]
        device: cpu
        mode: accuracy
        symptom: value
        severity: low
        error: off by \S+e-0[5-9]
      - api: nn.functional.normalize
        dtype: float64
        device: cpu
        symptom: value
        severity: low
        config: p=(?!2,)|\), \d
      - api: [nn.functional.dropout, nn.Dropout.__call__, nn.functional.rnnt_loss, sparse.nn.functional.leaky_relu, vision.ops.roi_align, vision.ops.yolo_box, vision.ops.prior_box]
        dtype: float64
        device: cpu
        mode: accuracy
        stage: compare
        pattern: none
        symptom: [value, float32-scalar]
        severity: low
      - api: [nn.functional.multi_margin_loss, nn.MultiMarginLoss.__call__]
        dtype: float64
        device: cpu
        mode: accuracy
        stage: compare
        pattern: none
        severity: low
      - api: distribution.StickBreakingTransform.*
        dtype: float64
        device: cpu
        mode: accuracy
        stage: compare
        pattern: none
        severity: low
      - api: [optimizer.Momentum.step, optimizer.Adadelta.step, optimizer.RMSProp.step, optimizer.Adam.step, optimizer.AdamW.step, optimizer.NAdam.step, optimizer.RAdam.step, optimizer.Adamax.step, optimizer.Lamb.step]
        dtype: float64
        device: cpu
        mode: accuracy
        stage: compare forward
        severity: low
  - id: float16-cast-of-tiny
    severity: lowest
    description: On a CPU, float32 values from 2e-27 to 6e-24 become as much as 1.2e-4 when cast to float16; 0 is right.
    example: x = Tensor([9],"float32",stop_gradient=True); y = x * 1000000.0; return y.astype("float16")
    settings: {values: all}
    match:
      - api: [cast, Tensor.cast, cast_, Tensor.cast_, Tensor.astype, Tensor.half, Tensor.float16, Tensor.to, atan2, Tensor.atan2]
        dtype: float16
        device: cpu
        mode: accuracy
        category: paddle_edge
        stage: compare
        profile: [tiny, squares_underflow]
  - id: float16-times-large-number
    severity: high
    description: A Python number is rounded to float16 before it multiplies a float16 tensor, so a mask of zeros times 1e9 is NaN instead of 0.
    example: paddle.Tensor.__mul__(Tensor([31],"float16"), 1000000000.0)
    settings: {values: all}
    match:
      - api: [Tensor.__mul__, Tensor.__rmul__]
        dtype: float16
        device: cpu
        mode: accuracy
        stage: compare forward
        profile: [zeros, zero_rows, tiny]
        symptom: [nan, inf]
        config: ', -?\d{6,}\.0'
  - id: floor-divide-0d-shape
    severity: critical
    description: A 0-D tensor floor-divided by a number has shape [1]; [] is right.
    example: paddle.Tensor.__floordiv__(Tensor([],"int64"), 3)
    match:
      - api: [Tensor.__floordiv__, floor_divide, Tensor.floor_divide, floor_divide_, Tensor.floor_divide_]
        device: cpu
        category: paddle_accuracy
        symptom: shape
  - id: floor-divide-number-dtype
    severity: critical
    description: int32 floor-divided by a Python int gives int64; the operator and the promotion guide give int32.
    example: paddle.floor_divide(Tensor([5],"int32"), -3)
    match:
      - api: [floor_divide, Tensor.floor_divide, floor_divide_, Tensor.floor_divide_]
        device: cpu
        category: paddle_accuracy
        symptom: dtype
  - id: floor-integer-dtype
    severity: critical
    description: An integer input keeps its dtype, where the docstring says float32.
    example: paddle.floor(Tensor([11],"int32"))
    match:
      - api: [floor, Tensor.floor, Tensor.floor_, ceil, Tensor.ceil, Tensor.ceil_]
        device: cpu
        mode: accuracy
        stage: compare
        pattern: none
        symptom: dtype
  - id: fmax-integers-through-float
    severity: low
    description: fmax and fmin pass integers through a float, so 96528772 becomes 96528768.
    example: paddle.fmax(Tensor([40],"int32"), Tensor([40],"int32"))
    match:
      - api: [fmax, Tensor.fmax, fmin, Tensor.fmin]
        dtype: int*
        device: cpu
        mode: accuracy
        stage: compare forward
        symptom: value
  - id: fold-uneven-padding
    severity: medium
    description: The documented padding (top, left, bottom, right) is read as if bottom equalled top and right equalled left, so a valid call raises.
    example: paddle.nn.functional.fold(Tensor([1, 4, 12],"float32"), list[3,4,], 2, paddings=list[0,0,1,1,])
    match:
      - api: nn.functional.fold
        device: cpu
        error: calculated number of
  - id: frame-empty-batch
    severity: critical
    description: frame and overlap_add divide by the size of an empty axis, and die with SIGFPE.
    example: paddle.signal.frame(Tensor([17, 0],"float64"), 5, 3, axis=0)
    match:
      - api: [signal.frame, signal.overlap_add]
        device: cpu
        category: paddle_crash
        stage: dygraph forward
        config: Tensor\(\[[^\]]*\b0\b
  - id: fused-layer-norm-variance
    severity: lowest
    description: The variance is computed as E[x^2] - mean^2 in float32, so rows near 10,000 give NaN or errors of 10% where values near 1 are right.
    example: paddle.incubate.nn.functional.fused_layer_norm(Tensor([2, 20],"float32",stop_gradient=True), Tensor([20],"float32",stop_gradient=True), Tensor([20],"float32",stop_gradient=True), 1e-05)
    settings: {values: all}
    match:
      - api: incubate.nn.functional.fused_layer_norm
        device: cpu
        mode: accuracy
        category: paddle_edge
        stage: compare
        profile: offset
  - id: fused-norm-ignores-bias
    severity: critical
    description: 'Without a residual the bias is silently ignored: the result is norm(x) where norm(x + bias) is documented.'
    example: paddle.incubate.nn.functional.fused_layer_norm(Tensor([2, 20],"float32",stop_gradient=True), Tensor([20],"float32",stop_gradient=True), Tensor([20],"float32",stop_gradient=True), 1e-05, bias=Tensor([20],"float32",stop_gradient=True))
    match:
      - api: [incubate.nn.functional.fused_layer_norm, incubate.nn.functional.fused_rms_norm]
        device: cpu
        mode: accuracy
        category: paddle_accuracy
        stage: compare forward
        config: ^(?!.*residual=Tensor).*\bbias=Tensor
  - id: fused-norm-without-avx512
    severity: critical
    description: On a CPU without AVX-512, the fused norms run AVX-512 code all the same, and the process dies with SIGILL.
    example: paddle.incubate.nn.functional.fused_layer_norm(Tensor([2, 20],"float32",stop_gradient=True), Tensor([20],"float32",stop_gradient=True), Tensor([20],"float32",stop_gradient=True), 1e-05)
    flaky: true
    match:
      - api: [incubate.nn.functional.fused_layer_norm, incubate.nn.functional.fused_rms_norm]
        device: cpu
        category: paddle_crash
        symptom: SIGILL
  - id: gamma-rsample-no-gradient
    severity: critical
    description: Gamma.rsample silently gives the concentration no gradient, though it is documented as reparameterised.
    example: paddle.distribution.Gamma(Tensor([3],"float32"), Tensor([3],"float32")).rsample([50])
    match:
      - api: [distribution.Gamma.rsample, distribution.Chi2.rsample]
        device: cpu
        mode: accuracy
        stage: compare backward
        pattern: none
        symptom: missing
  - id: gather-axis-unchecked
    severity: lowest
    description: An axis below -rank kills the process instead of raising.
    example: paddle.gather(Tensor([3, 2],"int64"), Tensor([2],"int64"), axis=-3)
    settings: {invalid: true}
    flaky: true
    match:
      - api: [gather, Tensor.gather]
        device: cpu
        category: [paddle_unchecked, paddle_crash]
        profile: ordinary
        severity: lowest
  - id: gather-nd-empty
    severity: lowest
    description: An index into an empty tensor reads outside it instead of raising.
    example: paddle.gather_nd(Tensor([0, 3, 2],"int64"), Tensor([1, 2],"int64"))
    settings: {invalid: true}
    match:
      - api: [gather_nd, Tensor.gather_nd]
        device: cpu
        category: [paddle_unchecked, paddle_crash]
        profile: ordinary
        severity: lowest
  - id: gaussian-nll-variance-gradient
    severity: critical
    description: The variance gets no gradient in dygraph, though it is documented as an output of the network.
    example: paddle.nn.functional.gaussian_nll_loss(Tensor([4],"float32"), Tensor([4],"float32"), Tensor([4],"float32"))
    match:
      - api: [nn.functional.gaussian_nll_loss, nn.GaussianNLLLoss.__call__]
        device: cpu
        mode: accuracy
        stage: compare backward
        pattern: none
        error: gradient of variance
  - id: generate-proposals-empty-count
    severity: critical
    description: With empty scores, rois_num has the shape [] instead of one count for each image.
    example: paddle.vision.ops.generate_proposals(Tensor([0, 1, 2, 2],"float32"), Tensor([0, 4, 2, 2],"float32"), Tensor([0, 2],"float32"), Tensor([2, 2, 1, 4],"float32"), Tensor([2, 2, 1, 4],"float32"), return_rois_num=True)
    match:
      - api: vision.ops.generate_proposals
        device: cpu
        mode: accuracy
        symptom: shape
        config: '[\[ ]0[,\]]'
  - id: generate-proposals-empty-deltas
    severity: lowest
    description: An empty tensor beside scores that are not empty dies with SIGSEGV instead of raising.
    example: paddle.vision.ops.generate_proposals(Tensor([1, 1, 2, 2],"float32"), Tensor([0, 4, 2, 2],"float32"), Tensor([1, 2],"float32"), Tensor([2, 2, 1, 4],"float32"), Tensor([2, 2, 1, 4],"float32"), return_rois_num=True)
    settings: {invalid: true}
    match:
      - api: vision.ops.generate_proposals
        device: cpu
        category: paddle_crash
        config: '[\[ ]0[,\]]'
  - id: geometric-draws-not-whole
    severity: critical
    description: 'The draws are not whole numbers: they are exponential, never rounded up.'
    example: paddle.Tensor.geometric_(Tensor([50],"float32"), 0.4)
    match:
      - api: [geometric_, Tensor.geometric_]
        device: cpu
        mode: accuracy
        category: paddle_accuracy
        symptom: property
  - id: geometric-kl-divergence
    severity: critical
    description: The divergence of two geometric distributions is that of two Bernoullis, which is too small by the factor p.
    example: paddle.distribution.Geometric(Tensor([3],"float32")).kl_divergence(paddle.distribution.Geometric(Tensor([3],"float32")))
    match:
      - api: [distribution.Geometric.kl_divergence, distribution.kl_divergence]
        device: cpu
        mode: accuracy
        stage: compare
        pattern: none
        symptom: value
        config: Geometric
  - id: geometric-variance-detached
    severity: critical
    description: Geometric.variance and stddev pass through to_tensor, which drops the gradient.
    example: paddle.distribution.Geometric(Tensor([3],"float32")).variance
    match:
      - api: [distribution.Geometric.variance, distribution.Geometric.stddev]
        device: cpu
        mode: accuracy
        stage: compare backward
        pattern: none
        symptom: missing
  - id: getitem-negative-step-with-index
    severity: critical
    description: A negative step beside an index tensor dies with SIGSEGV.
    example: paddle.Tensor.__getitem__(Tensor([4, 5],"float32"), tuple(slice(None,None,-1),Tensor([3],"int64")))
    flaky: true
    match:
      - api: [Tensor.__getitem__, Tensor.__setitem__]
        device: cpu
        category: [paddle_crash, timeout]
        config: slice\([^)]*,-\d+\)
  - id: getitem-none-before-index
    severity: critical
    description: With None before an index tensor, backward gives a wrong gradient and writes outside it, which kills or hangs the process.
    example: paddle.Tensor.__getitem__(Tensor([4, 5],"float32"), tuple(None,Tensor([6],"int64"),None))
    flaky: true
    match:
      - api: Tensor.__getitem__
        device: cpu
        stage: backward
        config: tuple\(None,Tensor
  - id: global-norm-clip-per-group
    severity: critical
    description: With parameter groups, ClipGradByGlobalNorm takes a norm for each group, not the documented one over all parameters.
    example: 'paddle.optimizer.SGD(0.1, parameters=[{"params": [Tensor([4, 5],"float32")]}, {"params": [Tensor([5],"float32")]}], grad_clip=paddle.nn.ClipGradByGlobalNorm(2.0))'
    match:
      - api: optimizer.*.step
        device: cpu
        mode: accuracy
        stage: compare forward
        symptom: value
        config: '"params".*ClipGradByGlobalNorm'
  - id: graph-message-frozen-input
    severity: medium
    description: The backward pass of send_uv and send_ue_recv raises, or crashes on empty tensors, when x or y is frozen.
    example: paddle.geometric.send_uv(Tensor([4, 3],"float32"), Tensor([4, 3],"float32"), Tensor([7],"int64"), Tensor([7],"int64"), "mul")
    match:
      - api: [geometric.send_uv, geometric.send_ue_recv]
        device: cpu
        category: [paddle_error, paddle_crash]
        stage: backward
        pattern: [input, frozen]
  - id: graph-message-index-unchecked
    severity: lowest
    description: A node index beyond x is taken instead of raising.
    example: paddle.geometric.send_uv(Tensor([4, 3],"float32",stop_gradient=True), Tensor([4, 3],"float32",stop_gradient=True), Tensor([7],"int64"), Tensor([7],"int64"), "mul")
    settings: {values: invalid}
    match:
      - api: [geometric.send_uv, geometric.send_ue_recv]
        device: cpu
        category: [paddle_unchecked, paddle_crash, timeout]
        profile: invalid_*
  - id: graph-sampler-node-unchecked
    severity: lowest
    description: The samplers take a node beyond the graph and read past colptr, so they fill gigabytes or crash instead of raising.
    example: paddle.geometric.sample_neighbors(Tensor([20],"int32"), Tensor([7],"int32"), Tensor([4],"int32"), 20)
    settings: {values: invalid}
    flaky: true
    match:
      - api: [geometric.*sample_neighbors, incubate.graph_sample_neighbors, incubate.graph_khop_sampler]
        device: cpu
        category: [paddle_unchecked, paddle_crash, timeout]
        profile: invalid_*
  - id: graph-samplers-ignore-seed
    severity: critical
    description: The CPU sampler seeds itself from the system, so paddle.seed does not make it repeat.
    example: paddle.geometric.sample_neighbors(Tensor([40],"int64"), Tensor([7],"int64"), Tensor([4],"int64"), 2)
    match:
      - api: [geometric.*sample_neighbors, incubate.graph_sample_neighbors, incubate.graph_khop_sampler]
        device: cpu
        symptom: unrepeatable
      - api: geometric.weighted_sample_neighbors
        device: cpu
        mode: accuracy
        stage: compare forward
        pattern: no-gradient
  - id: grid-sample-border-gradient
    severity: high
    description: With border padding, a place exactly on an axis of size 1 gets a gradient along it, where the result is constant.
    example: paddle.nn.functional.grid_sample(Tensor([1, 2, 1, 4, 3],"float32"), Tensor([1, 3, 3, 3, 3],"float32"), "bilinear", "border", False)
    settings: {values: all}
    match:
      - api: nn.functional.grid_sample
        device: cpu
        profile: grid_on_borders
        error: gradient of grid
        config: border
  - id: grid-sample-frozen-image
    severity: critical
    description: Backward crashes when only the grid wants a gradient.
    example: paddle.nn.functional.grid_sample(Tensor([2, 2, 4, 5],"float32"), Tensor([2, 3, 4, 2],"float32"))
    match:
      - api: nn.functional.grid_sample
        device: cpu
        category: paddle_crash
        stage: backward
        pattern: [input, frozen]
  - id: group-norm-empty-gradient
    severity: critical
    description: With an empty spatial axis the weight gets a NaN gradient instead of zeros.
    example: paddle.nn.functional.group_norm(Tensor([2, 6, 0],"float32"), 3, weight=Tensor([6],"float32"), bias=Tensor([6],"float32"))
    match:
      - api: [nn.functional.group_norm, group_norm]
        device: cpu
        mode: accuracy
        stage: backward
        pattern: none
        symptom: nan
        config: \b0[,\]]
  - id: group-norm-gradient-divides-by-weight
    severity: high
    description: Backward recovers the normalised input by dividing by the weight, so the gradient of x is wrong where a weight is 0 and loses digits where it is small.
    example: paddle.nn.functional.group_norm(Tensor([2, 6, 5],"float32"), 3, weight=Tensor([6],"float32"), bias=Tensor([6],"float32"))
    settings: {values: all}
    match:
      - api: [nn.functional.group_norm, nn.GroupNorm.__call__, group_norm]
        device: cpu
        mode: accuracy
        stage: backward
        profile: [zeros_in_others, same_zeros, tiny, squares_underflow]
        symptom: value
        error: gradient of (x|weight)
      - api: [nn.functional.group_norm, nn.GroupNorm.__call__, group_norm]
        device: cpu
        stage: backward
        symptom: value
        error: gradient of (x|weight).*differ \(0\.\d%\)
      - api: nn.GroupNorm.__call__
        device: cpu
        mode: accuracy
        stage: compare backward
        profile: [zeros_in_others, same_zeros, outside_domain, tiny, squares_underflow]
        symptom: value
      - api: [nn.functional.group_norm, nn.GroupNorm.__call__, group_norm]
        device: cpu
        mode: cinn_vs_dygraph
        stage: compare backward
        profile: [zeros_in_others, same_zeros]
        symptom: value
        error: gradient of (x|input)
  - id: group-norm-gradient-without-weight
    severity: critical
    description: Without a weight, the gradient of x is wrong everywhere; with a weight of ones it is right.
    example: paddle.nn.functional.group_norm(Tensor([2, 6, 5],"float32"), 3)
    match:
      - api: [nn.functional.group_norm, group_norm]
        device: cpu
        stage: backward
        pattern: none
        error: gradient of x
        config: ^(?!(.*Tensor\(){3})(?!.*weight=Tensor)
      - api: nn.GroupNorm.__call__
        device: cpu
        stage: compare backward
        pattern: none
        symptom: value
        error: gradient of input
        config: affine=False|weight_attr=False
  - id: group-norm-layer-ignores-trainable
    severity: critical
    description: GroupNorm trains a weight whose ParamAttr says trainable=False.
    example: paddle.nn.GroupNorm(2, 6, weight_attr=paddle.ParamAttr(trainable=False))(Tensor([2, 6, 5],"float32"))
    match:
      - api: nn.GroupNorm.__call__
        device: cpu
        mode: accuracy
        stage: compare forward
        symptom: property
        error: should be frozen
  - id: group-norm-variance
    severity: lowest
    description: The variance is the mean square less the squared mean, which cancels when the values share a large offset, so the result is wholly wrong.
    example: paddle.nn.functional.group_norm(Tensor([2, 6, 5],"float64",stop_gradient=True), 3)
    settings: {values: all}
    match:
      - api: [nn.functional.group_norm, nn.GroupNorm.__call__, group_norm]
        device: cpu
        mode: accuracy
        stage: compare
        profile: offset
      - api: [nn.functional.group_norm, nn.GroupNorm.__call__, group_norm]
        device: cpu
        mode: cinn_vs_dygraph
        stage: compare
        profile: offset
        symptom: value
  - id: gru-gradient-nan
    severity: high
    description: GRU's gradient is NaN for inputs near 100, where that of GRUCell with the same weights is finite.
    example: paddle.nn.GRU(2, 8)(Tensor([2, 3, 2],"float32"))
    settings: {values: all}
    match:
      - api: nn.GRU.__call__
        device: cpu
        mode: accuracy
        stage: compare backward
        profile: [huge, squares_overflow, near_100, offset, minus_inf_rows, inf]
        symptom: nan
  - id: gumbel-log-prob-underflows
    severity: critical
    description: Gumbel.log_prob is the logarithm of prob, so it is -88.6 where -140 is right, with NaN gradients.
    example: paddle.distribution.Gumbel(Tensor([2, 3],"float32"), Tensor([2, 3],"float32")).log_prob(Tensor([4, 2, 3],"float32"))
    match:
      - api: distribution.Gumbel.log_prob
        device: cpu
        mode: accuracy
        stage: compare
        pattern: none
        symptom: [value, nan, inf]
      - api: distribution.Gumbel.log_prob
        device: cpu
        mode: inference
        stage: compare forward
        symptom: inf
        error: inference -inf, dygraph -(88|709)\.
  - id: gumbel-softmax-gradient
    severity: critical
    description: 'The gradient lacks the factor 1 / temperature: 0.224; 0.448 is right.'
    example: paddle.nn.functional.gumbel_softmax(Tensor([4, 3],"float64"), 0.5)
    match:
      - api: nn.functional.gumbel_softmax
        device: cpu
        mode: accuracy
        category: paddle_accuracy
        stage: compare backward
        pattern: none
  - id: hardshrink-at-threshold
    severity: high
    description: x equal to the threshold is kept; the docstring gives 0.
    example: paddle.nn.functional.hardshrink(Tensor([6],"float32"))
    settings: {values: all}
    match:
      - api: [nn.functional.hardshrink, nn.Hardshrink.__call__]
        device: cpu
        mode: accuracy
        category: paddle_edge
        stage: compare forward
        profile: ties
  - id: histogram-empty-dtype
    severity: critical
    description: The counts of an empty input have its dtype; right is int64.
    example: paddle.histogram(Tensor([0],"float32"), 4)
    match:
      - api: [histogram, Tensor.histogram]
        device: cpu
        mode: accuracy
        symptom: dtype
  - id: histogramdd-list-of-edges
    severity: medium
    description: The documented list of edge tensors is refused; only a tuple works.
    example: paddle.histogramdd(Tensor([8, 2],"float32"), list[Tensor([3],"float32"),Tensor([4],"float32"),])
    match:
      - api: [histogramdd, Tensor.histogramdd]
        device: cpu
        error: bins list must be int
  - id: householder-product-overwrites-input
    severity: critical
    description: householder_product writes ones into its input x, so x is changed or backward raises; ormqr is built on it.
    example: paddle.linalg.householder_product(Tensor([5, 2],"float64",stop_gradient=True), Tensor([2],"float64",stop_gradient=True))
    match:
      - api: [linalg.householder_product, Tensor.householder_product, linalg.ormqr, Tensor.ormqr]
        device: cpu
        stage: dygraph backward
        error: modified by an inplace operation
      - api: [linalg.householder_product, Tensor.householder_product, linalg.ormqr, Tensor.ormqr]
        device: cpu
        stage: compare forward
        symptom: input-changed
  - id: hsigmoid-loss-frozen-input
    severity: medium
    description: Backward raises when the input or the weight is frozen.
    example: paddle.nn.functional.hsigmoid_loss(Tensor([4, 3],"float32"), Tensor([4],"int64"), 4, Tensor([3, 3],"float32"))
    match:
      - api: [nn.functional.hsigmoid_loss, nn.HSigmoidLoss.__call__]
        device: cpu
        category: paddle_error
        stage: backward
        error: shall not be nullptr
  - id: hsigmoid-loss-label-unchecked
    severity: lowest
    description: A label beyond the classes is taken instead of raising.
    example: paddle.nn.functional.hsigmoid_loss(Tensor([7, 3],"float32",stop_gradient=True), Tensor([7, 1],"int64"), 4, Tensor([3, 3],"float32",stop_gradient=True))
    settings: {values: invalid}
    match:
      - api: nn.functional.hsigmoid_loss
        device: cpu
        category: [paddle_unchecked, paddle_crash, timeout]
        profile: invalid_*
  - id: hsigmoid-loss-short-path
    severity: critical
    description: A path shorter than the longest is charged log 2 for the node that it lacks.
    example: paddle.nn.functional.hsigmoid_loss(Tensor([12, 3],"float32"), Tensor([12, 1],"int64"), 3, Tensor([2, 3],"float32"))
    match:
      - api: [nn.functional.hsigmoid_loss, nn.HSigmoidLoss.__call__]
        device: cpu
        mode: accuracy
        stage: compare forward
        error: off by 0\.693
  - id: hsigmoid-loss-sparse-gradient
    severity: critical
    description: The process dies when the sparse gradient of the weight is made or read.
    example: paddle.nn.functional.hsigmoid_loss(Tensor([3, 4],"float64"), Tensor([3],"int64"), 5, Tensor([4, 4],"float64"), Tensor([4, 1],"float64"), Tensor([3, 2],"int64"), Tensor([3, 2],"int64"), True)
    match:
      - api: [nn.functional.hsigmoid_loss, nn.HSigmoidLoss.__call__]
        device: cpu
        category: paddle_crash
        stage: backward
        pattern: none
        config: 'True'
  - id: hypot-overflows
    severity: critical
    description: hypot squares its operands in their own dtype, so in int32 hypot(50000, 1) is NaN and hypot(70000, 1) is 24597, and large floats give inf.
    example: paddle.hypot(Tensor([40],"int32"), Tensor([40],"int32"))
    match:
      - api: [hypot, Tensor.hypot, hypot_, Tensor.hypot_]
        device: cpu
        mode: accuracy
        category: paddle_edge
        stage: compare
        profile: [huge, squares_overflow, tiny, squares_underflow, extreme_integers]
      - api: [hypot, Tensor.hypot, hypot_, Tensor.hypot_]
        dtype: int32
        device: cpu
        mode: accuracy
        stage: compare forward
        symptom: [value, nan]
  - id: impossible-count-probability
    severity: lowest
    description: An impossible count, such as -1, gets the probability 1 from Poisson and Binomial.
    example: paddle.distribution.Poisson(Tensor([3],"float32")).prob(Tensor([4, 3],"float32"))
    settings: {values: all}
    match:
      - api: [distribution.Poisson.prob, distribution.Poisson.log_prob, distribution.Binomial.prob, distribution.Binomial.log_prob]
        device: cpu
        mode: accuracy
        stage: compare forward
        profile: impossible
  - id: index-put-unchecked
    severity: lowest
    description: index_put and index_fill write outside the tensor for an index that is out of range, instead of raising.
    example: paddle.index_put(Tensor([4, 3],"float32"), tuple(Tensor([2],"int64"),), Tensor([2, 3],"float32"))
    settings: {values: invalid}
    match:
      - api: [index_put, Tensor.index_put, index_put_, Tensor.index_put_, index_fill, Tensor.index_fill, index_fill_, Tensor.index_fill_]
        device: cpu
        category: [paddle_unchecked, paddle_crash, timeout]
        profile: invalid_*
  - id: instance-norm-frozen-input
    severity: medium
    description: Backward raises when x is frozen.
    example: paddle.nn.functional.instance_norm(Tensor([2, 3, 7],"float32"), weight=Tensor([3],"float32"), bias=Tensor([3],"float32"))
    match:
      - api: [nn.functional.instance_norm, 'nn.InstanceNorm?D.__call__']
        device: cpu
        category: paddle_error
        stage: backward
        pattern: [input, frozen]
  - id: instance-norm-gradient-needs-both
    severity: critical
    description: Given only one of weight and bias, instance_norm gives that one no gradient.
    example: paddle.nn.functional.instance_norm(Tensor([2, 3, 5],"float32"), weight=Tensor([3],"float32"))
    match:
      - api: [nn.functional.instance_norm, 'nn.InstanceNorm?D.__call__']
        device: cpu
        mode: accuracy
        stage: backward
        pattern: none
        symptom: missing
  - id: int64-scalar-through-float64
    severity: low
    description: A Python integer passes through float64 in full_like and x[i] = n, so 9007199254740993 is written as 9007199254740992.
    example: paddle.full_like(Tensor([3],"int64"), 9007199254740995)
    match:
      - api: full_like
        dtype: int64
        device: cpu
        mode: accuracy
        category: paddle_accuracy
        stage: compare forward
        config: \d{16}
      - api: Tensor.__setitem__
        dtype: int64
        device: cpu
        stage: compare forward
        config: \d{16}
  - id: interpolate-area-channels-last
    severity: critical
    description: Area mode ignores a channels-last data_format and resizes the wrong axes.
    example: paddle.nn.functional.interpolate(Tensor([1, 7, 3],"float32"), list[4,], mode="area", data_format="NWC")
    match:
      - api: [nn.functional.interpolate, nn.functional.upsample]
        device: cpu
        mode: accuracy
        stage: compare
        pattern: none
        config: (?=.*"area")(?=.*WC")
  - id: interpolate-size-one
    severity: critical
    description: An output axis of size 1 samples the first pixel instead of the centre.
    example: paddle.nn.functional.interpolate(Tensor([1, 2, 6, 5],"float32"), list[4,1,], mode="bicubic")
    match:
      - api: [nn.functional.interpolate, nn.functional.upsample]
        device: cpu
        mode: accuracy
        symptom: value
        error: \(\w+ \[\d+, [\d, ]*\b1[,\]]|gradient of x
        config: (list\[|tuple\(|,)1,|scale_factor=(?!None)
  - id: isclose-to-infinity
    severity: lowest
    description: A finite x is close to an infinite y; False is right.
    example: paddle.isclose(Tensor([6],"float32"), Tensor([6],"float32"))
    settings: {values: all}
    match:
      - api: [allclose, Tensor.allclose, isclose, Tensor.isclose]
        device: cpu
        mode: accuracy
        category: paddle_edge
        stage: compare
        profile: [inf_in_others, same_inf]
  - id: item-ignores-strides
    severity: critical
    description: With one flat index, item reads a tensor that is not contiguous in the order of its memory.
    example: paddle.Tensor.item(Tensor([3, 4],"float32",is_contiguous=False,strides=[1,3]), 7)
    match:
      - api: Tensor.item
        device: cpu
        stage: compare forward
        symptom: value
        config: is_contiguous=False
  - id: jit-save-drops-added-number
    severity: critical
    description: jit.save takes a last scale operator with a factor of 1 for a copy, so x + 6 can be saved as x.
    example: paddle.Tensor.__add__(Tensor([3],"float32"), 6.0)
    settings: {mode: inference}
    match:
      - api: [Tensor.__add__, Tensor.__radd__, Tensor.__sub__, scale, Tensor.scale, Tensor.scale_, nn.functional.margin_ranking_loss, nn.MarginRankingLoss.__call__]
        device: cpu
        mode: inference
        symptom: value
        culprit: unoptimised predictor
  - id: jit-save-drops-in-place-update
    severity: critical
    description: A saved model loses updates that are made in place, as by increment and assign, so a distribution whose parameters are numbers gets zeros for them.
    example: paddle.increment(Tensor([1],"float32"))
    settings: {mode: inference}
    match:
      - api: [increment, Tensor.increment, isin, Tensor.isin, nn.functional.multi_label_margin_loss, audio.functional.create_dct, nn.MultiLabelMarginLoss.__call__]
        device: cpu
        mode: inference
        symptom: value
        culprit: unoptimised predictor
      - api: audio.functional.compute_fbank_matrix
        device: cpu
        mode: inference
        stage: compare forward
        symptom: value
        culprit: unoptimised predictor
        error: inference 0\.0,
      - api: [distribution.Bernoulli.sample, distribution.Exponential.sample, distribution.Gamma.sample, distribution.Normal.*, distribution.Uniform.sample]
        device: cpu
        mode: inference
        stage: compare forward
        symptom: [value, nan, inf, property]
        culprit: [unoptimised predictor, none]
        config: distribution\.\w+\((list\[)?-?\d
  - id: jit-save-nan-attribute
    severity: medium
    description: A model with a NaN constant is saved, but cannot be loaded.
    example: paddle.full_like(Tensor([2],"float32"), math.nan)
    settings: {mode: inference}
    match:
      - api: [full_like, full, Tensor.__setitem__, to_tensor]
        device: cpu
        mode: inference
        symptom: error
        culprit: unoptimised predictor
        error: json.exception
      - api: [std, Tensor.std, var, Tensor.var]
        device: cpu
        mode: inference
        stage: inference forward
        symptom: error
        culprit: unoptimised predictor
        error: json.exception
        config: Tensor\(\[[^\]]*\b0\b
  - id: khop-sampler-two-hops
    severity: critical
    description: Sampling two hops skips most nodes of the second hop, and can overrun its buffers and crash.
    example: paddle.incubate.graph_khop_sampler(Tensor([90],"int64"), Tensor([41],"int64"), Tensor([1],"int64"), list[4,4,])
    flaky: true
    match:
      - api: incubate.graph_khop_sampler
        device: cpu
        category: [paddle_crash, paddle_error]
        error: died|edges mismatch
      - api: incubate.graph_khop_sampler
        device: cpu
        stage: compare forward
        symptom: property
        error: a hop is not a sample
  - id: kthvalue-0d-gradient
    severity: critical
    description: The gradient of a 0-D input is 1 whatever flows in; right is the upstream gradient.
    example: paddle.mode(Tensor([],"float64"))
    match:
      - api: [kthvalue, Tensor.kthvalue, mode, Tensor.mode]
        device: cpu
        mode: accuracy
        stage: compare backward
        pattern: none
        config: \((x=)?Tensor\(\[\],
  - id: layer-norm-frozen-weights
    severity: critical
    description: When its weight is frozen, or paddle.grad asks only for x, layer_norm leaves the weight out of the gradient of x.
    example: paddle.nn.functional.layer_norm(Tensor([3, 7],"float32"), 7, Tensor([7],"float32"), Tensor([7],"float32"))
    match:
      - api: [nn.functional.layer_norm, nn.LayerNorm.__call__, layer_norm]
        device: cpu
        mode: accuracy
        stage: compare backward
        pattern: [input, frozen]
      - api: [nn.Transformer*.__call__, nn.Sequential.__call__]
        device: cpu
        mode: accuracy
        stage: compare backward
        pattern: [input, frozen]
        symptom: value
        config: Transformer|LayerNorm
  - id: lbfgs-ignores-decay-and-clip
    severity: critical
    description: LBFGS ignores weight_decay and grad_clip.
    example: paddle.optimizer.LBFGS(1.0, parameters=[Tensor([4, 5],"float32")], weight_decay=0.2)
    match:
      - api: optimizer.LBFGS.step
        device: cpu
        mode: accuracy
        stage: compare forward
        symptom: value
        config: weight_decay=|grad_clip=
  - id: lbfgs-reload-loses-history
    severity: critical
    description: LBFGS.set_state_dict does not restore the history.
    example: paddle.optimizer.LBFGS(0.5, parameters=[Tensor([4, 5],"float64")], max_iter=3, history_size=2)
    match:
      - api: optimizer.LBFGS.step
        device: cpu
        mode: accuracy
        stage: compare forward
        symptom: value
        error: after a reload
        config: ^(?!.*(weight_decay|grad_clip)=)
  - id: lerp-weight-gradient
    severity: critical
    description: A tensor weight gets no gradient; (y - x) times the upstream is right, as static mode with prim gives.
    example: paddle.lerp(Tensor([5],"float32"), Tensor([5],"float32"), Tensor([5],"float32"))
    match:
      - api: [lerp, Tensor.lerp, Tensor.lerp_]
        device: cpu
        category: paddle_accuracy
        stage: compare backward
        pattern: none
        error: gradient of weight
  - id: lkj-cvine-sample
    severity: critical
    description: The cvine method permutes the partial correlations, so the correlations do not all have the same variance.
    example: paddle.distribution.LKJCholesky(4, 0.5, "cvine").sample([1000])
    match:
      - api: distribution.LKJCholesky.sample
        device: cpu
        mode: accuracy
        stage: compare forward
        symptom: property
        config: cvine
  - id: lkj-onion-sample
    severity: critical
    description: The onion method draws from the wrong beta distributions, so the correlations do not all have the same variance.
    example: paddle.distribution.LKJCholesky(4, 1.5).sample([1000])
    match:
      - api: distribution.LKJCholesky.sample
        device: cpu
        stage: compare forward
        symptom: property
        config: ^(?!.*cvine)
  - id: local-response-norm-formula
    severity: critical
    description: It takes the mean of the squares, where the docstring's formula has their sum.
    example: paddle.nn.functional.local_response_norm(Tensor([2, 7, 3, 2],"float32"), 3)
    match:
      - api: [nn.functional.local_response_norm, nn.LocalResponseNorm.__call__]
        device: cpu
        mode: accuracy
        stage: compare
        pattern: none
        symptom: value
  - id: log-sigmoid-minus-inf
    severity: lowest
    description: log_sigmoid(-inf) is NaN; -inf is right.
    example: paddle.nn.functional.log_sigmoid(Tensor([6],"float32"))
    settings: {values: all}
    match:
      - api: [nn.functional.log_sigmoid, nn.LogSigmoid.__call__, nn.functional.logsigmoid, nn.functional.multi_label_soft_margin_loss, nn.MultiLabelSoftMarginLoss.__call__]
        device: cpu
        mode: accuracy
        category: paddle_edge
        stage: compare
        profile: '*inf*'
        symptom: nan
  - id: logaddexp-infinities
    severity: lowest
    description: The same infinity in both gives NaN, not that infinity, and -inf in one makes the gradient of the other NaN.
    example: paddle.logaddexp(Tensor([6],"float32"), Tensor([6],"float32"))
    settings: {values: all}
    match:
      - api: [logaddexp, Tensor.logaddexp]
        device: cpu
        mode: accuracy
        category: paddle_edge
        profile: '*inf*'
        symptom: nan
  - id: logcumsumexp-infinities
    severity: lowest
    description: The CPU reducer of logcumsumexp skips a NaN, gives -3.4e38 for a leading -inf, and gives NaN for a second inf.
    example: paddle.logcumsumexp(Tensor([3, 4],"float32"), 1)
    settings: {values: all}
    match:
      - api: [logcumsumexp, Tensor.logcumsumexp]
        device: cpu
        mode: accuracy
        stage: compare forward
        profile: [inf, same_inf, minus_inf_rows]
      - api: [logcumsumexp, Tensor.logcumsumexp]
        device: cpu
        mode: accuracy
        stage: compare forward
        profile: [nan, same_nan]
  - id: logspace-integer-dtype
    severity: critical
    description: With an integer dtype the exponents are truncated before the power is taken.
    example: paddle.logspace(0.5, 4.5, 5, base=3.0, dtype="int32")
    match:
      - api: logspace
        device: cpu
        mode: accuracy
        stage: compare forward
        symptom: value
        config: dtype="int
  - id: logsumexp-infinities
    severity: lowest
    description: NaN for a row that holds inf, or only -inf; right is inf and -inf.
    example: paddle.logsumexp(Tensor([3, 4],"float32"), 1)
    settings: {values: all}
    match:
      - api: [logsumexp, Tensor.logsumexp, special.logsumexp]
        device: cpu
        mode: accuracy
        stage: compare forward
        profile: [inf, same_inf, minus_inf_rows]
        symptom: nan
  - id: loss-label-gradient
    severity: critical
    description: The loss kernels give a float label no gradient, so Bernoulli.entropy, which passes probs as the label, has a gradient of 0.
    example: paddle.distribution.Bernoulli(Tensor([2, 3],"float32")).entropy()
    match:
      - api: [nn.functional.binary_cross_entropy, nn.BCELoss.__call__, nn.functional.binary_cross_entropy_with_logits, nn.BCEWithLogitsLoss.__call__, nn.functional.log_loss, nn.functional.kl_div, nn.KLDivLoss.__call__, nn.functional.cross_entropy, nn.CrossEntropyLoss.__call__, nn.functional.softmax_with_cross_entropy]
        device: cpu
        stage: compare backward
        pattern: none
        symptom: [missing, value, nan]
        error: gradient of label
      - api: nn.functional.sigmoid_focal_loss
        device: cpu
        stage: compare backward
        pattern: none
        error: gradient of label
      - api: distribution.Bernoulli.entropy
        device: cpu
        stage: compare backward
        pattern: none
        symptom: value
  - id: lp-pool-in-float32
    severity: low
    description: Powers are taken in float32, so float64 results are off by 1e-7.
    example: paddle.nn.functional.lp_pool1d(Tensor([1, 2, 7],"float64"), 2, 3)
    match:
      - api: ['nn.functional.lp_pool?d', 'nn.LPPool?[Dd].__call__']
        dtype: float64
        device: cpu
        mode: accuracy
        symptom: value
  - id: lstm-cell-projection-state
    severity: medium
    description: With proj_size, LSTMCell makes its zero states in swapped shapes, and raises.
    example: paddle.nn.LSTMCell(4, 5, proj_size=2)(Tensor([3, 4],"float32"))
    match:
      - api: nn.LSTMCell.__call__
        device: cpu
        stage: dygraph forward
        symptom: error
        error: In operator matmul
        config: proj_size
  - id: lstm-projection-weight-names
    severity: critical
    description: With proj_size, the documented weight_ih_l1 and the names after it stand for other parameters.
    example: paddle.nn.LSTM(4, 5, 2, proj_size=2)(Tensor([2, 3, 4],"float32"))
    match:
      - api: nn.LSTM.__call__
        device: cpu
        mode: accuracy
        stage: compare forward
        symptom: property
        config: proj_size
  - id: lstsq-empty-shapes
    severity: critical
    description: For an empty matrix the rank and the singular values lack the documented batch shape.
    example: paddle.linalg.lstsq(Tensor([2, 3, 0],"float64",stop_gradient=True), Tensor([2, 3, 2],"float64",stop_gradient=True), driver="gelsd")
    match:
      - api: [linalg.lstsq, Tensor.lstsq]
        device: cpu
        mode: accuracy
        stage: compare forward
        symptom: [shape, dtype]
        config: Tensor\(\[[^\]]*\b0\b
  - id: lstsq-no-residuals
    severity: critical
    description: The gelsy driver returns no residuals, though they are documented for every tall matrix of full rank.
    example: paddle.linalg.lstsq(Tensor([5, 2],"float64"), Tensor([5, 3],"float64"))
    match:
      - api: [linalg.lstsq, Tensor.lstsq]
        device: cpu
        mode: accuracy
        symptom: shape
        error: 'out\[1\]: shape is \[0\]'
        config: ^(?!.*\b0\b)
  - id: lu-solve-complex-gradient
    severity: critical
    description: The gradients of a complex system are wrong in every element.
    example: paddle.linalg.lu_solve(Tensor([3, 2],"complex128"), Tensor([3, 3],"complex128"), Tensor([3],"int32"))
    match:
      - api: linalg.lu_solve
        dtype: complex*
        device: cpu
        mode: accuracy
        stage: compare backward
        pattern: none
        symptom: value
  - id: lu-solve-conjugate
    severity: critical
    description: trans="C" solves with the transpose, without the conjugate.
    example: paddle.linalg.lu_solve(Tensor([3, 2],"complex128"), Tensor([3, 3],"complex128"), Tensor([3],"int32"), "C")
    match:
      - api: linalg.lu_solve
        dtype: complex*
        device: cpu
        mode: accuracy
        stage: compare forward
        config: '"C"'
  - id: lu-solve-pivot-unchecked
    severity: lowest
    description: A pivot outside the matrix is taken instead of raising, and can corrupt the heap or crash.
    example: paddle.linalg.lu_solve(Tensor([4, 3],"float32"), Tensor([4, 4],"float32"), Tensor([4],"int32"))
    settings: {values: invalid}
    match:
      - api: linalg.lu_solve
        device: cpu
        category: [paddle_unchecked, paddle_crash, timeout]
        profile: invalid_*
  - id: lu-solve-transposed-gradient
    severity: critical
    description: With trans="T" the gradient of lu is wrong in every element.
    example: paddle.linalg.lu_solve(Tensor([3, 2],"float64"), Tensor([3, 3],"float64"), Tensor([3],"int32"), "T")
    match:
      - api: linalg.lu_solve
        device: cpu
        mode: accuracy
        stage: compare backward
        pattern: none
        config: '"[TC]"'
  - id: lu-unpack-backward-missing-gradient
    severity: critical
    description: The backward pass of lu_unpack crashes when an output is not used or was not asked for.
    example: paddle.linalg.lu_unpack(Tensor([3, 2],"float32"), Tensor([2],"int32"))
    match:
      - api: [linalg.lu_unpack, Tensor.lu_unpack]
        device: cpu
        category: paddle_crash
        stage: backward
  - id: masked-fill-value-gradient
    severity: critical
    description: The gradient of a tensor value in masked_fill, or in x[mask] = value, is 0 or uninitialised instead of the sum of the masked upstream gradient.
    example: paddle.masked_fill(Tensor([4, 5],"float32"), Tensor([4, 1],"bool"), Tensor([],"float32"))
    match:
      - api: [masked_fill*, Tensor.masked_fill*]
        device: cpu
        stage: compare backward
        error: gradient of value
      - api: Tensor.__setitem__
        device: cpu
        stage: compare backward
        error: gradient of value
        config: '"bool"'
  - id: matmul-broadcast-columns-backward
    severity: medium
    description: The gradient of matmul raises a rank error for a batch of matrices that has fewer batch axes than the other operand.
    example: paddle.matmul(Tensor([2, 3, 3],"float32"), Tensor([4, 2, 3, 1],"float32"))
    match:
      - api: [matmul, Tensor.matmul, Tensor.__matmul__, distribution.MultivariateNormal.rsample]
        device: cpu
        stage: dygraph backward
        symptom: error
        error: dimension size should be equal
  - id: matmul-integers-in-float32
    severity: low
    description: 'Integer matrices are multiplied in float32: a product near 1e18 is wrong from its 8th digit on.'
    example: paddle.matmul(Tensor([3, 7],"int64"), Tensor([7, 2],"int64"))
    match:
      - api: [matmul, Tensor.matmul, mm, Tensor.mm, Tensor.__matmul__]
        dtype: [int32, int64]
        device: cpu
        mode: accuracy
        stage: compare forward
        symptom: value
  - id: max-gradient-quadratic
    severity: medium
    description: 'The CPU gradient takes time quadratic in the reduced size: 0.1 s for 8,000 elements, 0.4 s for 16,000, minutes for 400,000.'
    example: paddle.max(Tensor([400000],"float32"))
    flaky: true
    match:
      - api: [max, Tensor.max, min, Tensor.min, amax, Tensor.amax, amin, Tensor.amin]
        device: cpu
        category: timeout
        stage: backward
  - id: max-pool-initial-value
    severity: lowest
    description: Max pooling starts from -3.4e38 and the index -1, so a window of -inf gives that number, and backward can write outside the gradient.
    example: paddle.nn.functional.max_pool2d(Tensor([1, 2, 4, 6],"float32"), 2)
    settings: {values: all}
    flaky: true
    match:
      - api: ['nn.functional.*max_pool?d', 'nn.*MaxPool?[Dd].__call__', 'nn.functional.lp_pool?d', 'nn.LPPool?[Dd].__call__']
        device: cpu
        stage: compare
        profile: [inf, minus_inf_rows, huge, squares_overflow]
      - api: ['nn.functional.*max_pool?d', 'nn.*MaxPool?[Dd].__call__']
        device: cpu
        category: [paddle_crash, timeout]
        profile: [minus_inf_rows, nan, inf, huge, squares_overflow]
  - id: max-pool-kernel-unchecked
    severity: lowest
    description: A kernel size of 0 or less is taken, and can kill the process.
    example: paddle.nn.functional.max_pool1d(Tensor([1, 3, 16],"float32"), 0, stride=2, return_mask=True)
    settings: {invalid: true}
    flaky: true
    match:
      - api: ['nn.functional.max_pool?d', 'nn.functional.max_unpool?d']
        device: cpu
        category: [paddle_unchecked, paddle_crash]
        profile: ordinary
        severity: lowest
  - id: max-pool-mask-same-padding
    severity: critical
    description: With return_mask=True, max pooling ignores the kind of padding, so SAME is treated as no padding and two amounts for an axis raise.
    example: paddle.nn.functional.max_pool2d(Tensor([1, 2, 5, 5],"float32"), 2, 2, "SAME", return_mask=True)
    match:
      - api: nn.functional.max_pool?d
        device: cpu
        mode: accuracy
        stage: compare
        pattern: none
        config: (?i)same.*True
      - api: nn.functional.max_pool?d
        device: cpu
        error: Paddings size
  - id: max-unpool-index-unchecked
    severity: lowest
    description: A negative index is taken instead of raising.
    example: paddle.nn.functional.max_unpool1d(Tensor([2, 3, 5],"float32"), Tensor([2, 3, 5],"int32"), 2)
    settings: {values: invalid}
    flaky: true
    match:
      - api: nn.functional.max_unpool?d
        device: cpu
        category: [paddle_unchecked, paddle_crash, timeout]
        profile: invalid_*
  - id: mean-integers-in-float32
    severity: low
    description: The mean of integers passes through float32, so its last digits are wrong (32939448 where 32939445 is right).
    example: paddle.mean(Tensor([2000],"int64"))
    match:
      - api: [mean, Tensor.mean]
        dtype: [int32, int64]
        device: cpu
        mode: accuracy
        stage: compare forward
        symptom: value
  - id: median-gradient-beside-nan
    severity: lowest
    description: With NaN in some rows, the gradient of other rows goes to elements that are not their median; right is 0 there.
    example: paddle.median(Tensor([5, 4, 3],"float32"), 1)
    settings: {values: all}
    match:
      - api: [median, Tensor.median]
        device: cpu
        mode: accuracy
        stage: compare backward
        profile: nan
  - id: meshgrid-frozen-input
    severity: critical
    description: The gradient of meshgrid crashes when an input is frozen.
    example: paddle.meshgrid(Tensor([2],"float32"), Tensor([3],"float32"))
    match:
      - api: [meshgrid, cartesian_prod]
        device: cpu
        category: paddle_crash
        stage: backward
        pattern: [input, frozen]
  - id: meshgrid-single-backward
    severity: medium
    description: With a single tensor, backward raises instead of passing the gradient through.
    example: paddle.meshgrid(Tensor([3],"float32"))
    match:
      - api: meshgrid
        device: cpu
        category: paddle_error
        error: should be larger than 1
  - id: momentum-ignores-rescale-grad
    severity: critical
    description: On a CPU, Momentum ignores rescale_grad.
    example: paddle.optimizer.Momentum(0.1, parameters=[Tensor([4, 5],"float32")], rescale_grad=0.25)
    match:
      - api: optimizer.Momentum.step
        device: cpu
        mode: accuracy
        stage: compare forward
        symptom: value
        config: rescale_grad=
  - id: multi-dot-frozen-input
    severity: medium
    description: Backward raises unless every matrix wants a gradient.
    example: paddle.linalg.multi_dot([Tensor([3, 4],"float32"), Tensor([4, 5],"float32")])
    match:
      - api: [linalg.multi_dot, Tensor.multi_dot]
        device: cpu
        category: paddle_error
        stage: backward
        pattern: [input, frozen]
  - id: multiplex-empty-backward
    severity: critical
    description: With no rows, backward dies with SIGFPE.
    example: paddle.multiplex([Tensor([0, 2],"float32"), Tensor([0, 2],"float32")], Tensor([0, 1],"int32"))
    match:
      - api: [multiplex, Tensor.multiplex]
        device: cpu
        category: paddle_crash
        stage: dygraph backward
        config: Tensor\(\[[^\]]*\b0\b
  - id: multiplex-gradient-shape
    severity: critical
    description: With fewer indices than rows, the gradient has the shape of the output instead of the input.
    example: paddle.multiplex(list[Tensor([5, 2],"float32"),Tensor([5, 2],"float32")], Tensor([3, 1],"int32"))
    match:
      - api: [multiplex, Tensor.multiplex]
        device: cpu
        mode: accuracy
        stage: compare backward
        pattern: none
        symptom: shape
  - id: nanquantile-empty-row
    severity: critical
    description: An empty row gives 0, though NaN is documented for a row with no values left, and nanmedian gives it.
    example: paddle.nanquantile(Tensor([3, 0],"float32"), 0.4, 1)
    match:
      - api: [nanquantile, Tensor.nanquantile]
        device: cpu
        mode: accuracy
        stage: compare forward
        symptom: nan
        error: dygraph 0.0, torch nan
        config: Tensor\(\[[^\]]*\b0\b
  - id: narrow-of-view
    severity: critical
    description: narrow is built on strides. Given a view it counts from the start of the storage, so narrow(x[2:], 0, 1, 2) gives x[1:3], and in static mode it raises.
    example: x = Tensor([8],"float32",stop_gradient=True); a = x[2:]; return paddle.narrow(a, 0, 1, 2)
    match:
      - api: [narrow, Tensor.narrow]
        device: cpu
        mode: accuracy
        stage: compare forward
        symptom: value
        config: __getitem__|= \w+\[
      - api: [narrow, Tensor.narrow]
        device: cpu
        mode: ['*_vs_dygraph', inference]
        category: paddle_error
        error: no attribute 'strides'
  - id: negative-index-gradient
    severity: high
    description: Forward takes a negative index, but backward does not wrap it, so the gradient is wrong and the heap may be corrupted.
    example: paddle.put_along_axis(Tensor([4, 5],"float32"), Tensor([4, 3],"int64"), Tensor([4, 3],"float32"), 1)
    settings: {values: all}
    flaky: true
    match:
      - api: [index_select, Tensor.index_select, put_along_axis*, Tensor.put_along_axis*, scatter*, Tensor.scatter*]
        device: cpu
        stage: backward
        profile: negative_indices
  - id: nll-loss-ignored-label-overrun
    severity: critical
    description: In a sum or a mean, an ignored label makes the forward pass write past its result, into the heap.
    example: paddle.nn.functional.nll_loss(Tensor([6, 3, 6, 6],"float64"), Tensor([6, 6, 6],"int64"))
    match:
      - api: [nn.functional.nll_loss, nn.NLLLoss.__call__]
        device: cpu
        category: paddle_crash
  - id: nms-ignores-top-k
    severity: critical
    description: 'top_k is ignored unless categories are given: all survivors are returned instead of the best k.'
    example: paddle.vision.ops.nms(Tensor([24, 4],"float32"), 0.6, Tensor([24],"float32"), top_k=3)
    match:
      - api: vision.ops.nms
        device: cpu
        mode: accuracy
        stage: compare forward
        symptom: shape
        config: ^(?!.*"int64")
  - id: normalize-0d
    severity: critical
    description: The p-norm of a 0-D tensor is 0, so normalize divides x by epsilon, and its result has the shape [1].
    example: paddle.nn.functional.normalize(Tensor([],"float32"), axis=0)
    match:
      - api: nn.functional.normalize
        device: cpu
        mode: accuracy
        stage: compare
        pattern: none
        symptom: [shape, value]
        config: Tensor\(\[\],
  - id: npair-loss-float64
    severity: medium
    description: The documented float64 raises, because the labels are always made float32.
    example: paddle.nn.functional.npair_loss(Tensor([4, 3],"float64"), Tensor([4, 3],"float64"), Tensor([4],"int64"))
    match:
      - api: nn.functional.npair_loss
        dtype: float64
        device: cpu
        stage: dygraph forward
        symptom: error
        error: type of data we are trying
  - id: one-element-tensor-as-number
    severity: medium
    description: With numpy 2.4, int() and float() of a tensor of shape [1] raise, so such a tensor as a size, an axis or a shift raises or crashes, as does fftshift over one axis.
    example: paddle.Tensor.__int__(Tensor([1],"int32"))
    match:
      - api: [Tensor.__int__, Tensor.__long__, Tensor.__float__, Tensor.__complex__, Tensor.__index__]
        device: cpu
        stage: dygraph forward
        symptom: error
        error: only 0-dimensional arrays
      - api: [fft.fftshift, fft.ifftshift]
        device: cpu
        stage: dygraph forward
        error: roll> returned a result
      - api: [full, zeros, ones]
        device: cpu
        category: paddle_error
        error: shape\[0\] = -1
      - api: [normal, normal_, Tensor.normal_, log_normal, log_normal_, Tensor.log_normal_]
        device: cpu
        category: paddle_error
        error: reshape> returned a result
      - api: [reshape*, Tensor.reshape*, roll, Tensor.roll, squeeze*, Tensor.squeeze*, strided_slice, Tensor.strided_slice]
        device: cpu
        category: paddle_error
        error: returned a result with an exception set
        config: Tensor\(\[1\],"int
      - api: [sum, Tensor.sum, mean, Tensor.mean, max, Tensor.max, min, Tensor.min, prod, Tensor.prod, geometric.send_*]
        device: cpu
        error: returned a result with an exception set
        config: Tensor\(\[1\],"int
      - api: [tile, Tensor.tile, nn.functional.sigmoid_focal_loss]
        device: cpu
        stage: dygraph forward
        symptom: error
        error: is -1\b|shape\[0\] = -1
      - api: [fft.fftshift, fft.ifftshift]
        device: cpu
        category: paddle_crash
        config: Tensor\(\[\d+\]|\), (axes=)?-?\d
      - api: [roll, Tensor.roll, max, Tensor.max, min, Tensor.min, prod, Tensor.prod, sum, Tensor.sum, mean, Tensor.mean, nn.functional.affine_grid, compat.nn.functional.pad]
        device: cpu
        category: paddle_crash
        stage: dygraph forward
        config: Tensor\(\[1\],"int
  - id: onednn-0d-input
    severity: medium
    description: oneDNN raises std::exception when a 0-D tensor is reshaped, squeezed or summed.
    example: paddle.squeeze(Tensor([],"float32"))
    settings: {mode: inference}
    match:
      - api: '*'
        device: cpu
        mode: inference
        symptom: error
        culprit: oneDNN kernel
        error: std::exception
        config: Tensor\(\[\],
  - id: onednn-0d-result-shape
    severity: critical
    description: oneDNN's slice gives one element the shape [1] instead of [].
    example: paddle.Tensor.__getitem__(Tensor([5],"float32"), 2)
    settings: {mode: inference}
    match:
      - api: Tensor.__getitem__
        device: cpu
        mode: inference
        symptom: shape
        culprit: oneDNN kernel
  - id: onednn-batch-norm-without-bias
    severity: critical
    description: oneDNN's batch norm dies with SIGSEGV when it has a weight and no bias.
    example: paddle.nn.functional.batch_norm(Tensor([2, 4, 2, 2],"float32"), Tensor([4],"float32"), Tensor([4],"float32"), Tensor([4],"float32"))
    settings: {mode: inference}
    match:
      - api: nn.functional.batch_norm
        device: cpu
        mode: inference
        category: paddle_crash
        stage: inference forward
        symptom: SIGSEGV
        culprit: [oneDNN kernel, none]
  - id: onednn-bfloat16-without-avx512
    severity: medium
    description: On a CPU without AVX-512, the predictor picks oneDNN's bfloat16 kernels, which raise there. The plain kernels work.
    example: paddle.neg(Tensor([4],"bfloat16"))
    settings: {mode: inference}
    flaky: true
    match:
      - api: '*'
        dtype: bfloat16
        device: cpu
        mode: inference
        symptom: error
        culprit: oneDNN kernel
        error: std::exception
  - id: onednn-channels-last
    severity: critical
    description: After oneDNN's pooling or convolution in a channels-last layout the axes stay permuted, so the result has another shape, wrong values, or raises.
    example: paddle.nn.functional.adaptive_avg_pool2d(Tensor([1, 3, 4, 5],"float32"), [2,2], data_format="NHWC")
    settings: {mode: inference}
    match:
      - api: ['nn.functional.*pool?d', 'nn.functional.conv?d', 'nn.functional.conv?d_transpose', nn.functional.relu6]
        device: cpu
        mode: inference
        symptom: [value, nan, inf, shape, error]
        culprit: [oneDNN kernel, none]
        config: '"N[LDHW]+C"'
      - api: [maximum, Tensor.maximum]
        device: cpu
        mode: inference
        symptom: error
        culprit: constant_folding_pass
        config: '"N[LDHW]+C"'
      - api: ['nn.Conv?DTranspose.__call__', 'nn.Conv?D.__call__']
        device: cpu
        mode: inference
        symptom: error
        culprit: oneDNN kernel
        error: Broadcast dimension mismatch
        config: '"N[LDHW]+C"'
  - id: onednn-conv-stale-bias
    severity: critical
    description: A convolution that is fused with a batch norm keeps the address of its first bias, so if a tensor of the norm is an input, the second run reads freed memory.
    example: x = Tensor([2, 64, 8, 8],"float32"); y = paddle.nn.functional.conv2d(x, Tensor([256, 64, 3, 3],"float32"), stride=2); z = paddle.nn.functional.batch_norm(y, Tensor([256],"float32"), Tensor([256],"float32"), Tensor([256],"float32"), Tensor([256],"float32")); return paddle.nn.functional.conv2d(paddle.nn.functional.relu(z), Tensor([256, 256, 1, 1],"float32"))
    settings: {mode: inference}
    flaky: true
    match:
      - api: '*'
        device: cpu
        mode: inference
        stage: compare forward
        symptom: [value, nan, inf]
        error: second run
        config: conv2d.*batch_norm
  - id: onednn-conv-stale-weights
    severity: critical
    description: oneDNN's convolution keeps the weights of its first run, so a filter that is an input of the model is ignored from the second run on.
    example: paddle.nn.functional.conv2d(Tensor([2, 3, 9, 9],"float32"), Tensor([4, 3, 3, 3],"float32"))
    settings: {mode: inference, values: all}
    match:
      - api: ['nn.functional.conv?d', 'conv?d']
        device: cpu
        mode: inference
        symptom: [value, nan, inf]
        culprit: oneDNN kernel
        error: second run
  - id: onednn-conv-then-matmul
    severity: critical
    description: A product that takes the result of oneDNN's convolution is wrong by its own size.
    example: x = Tensor([1, 2, 3, 3],"float32"); w = Tensor([2, 2, 1, 1],"float32"); v = Tensor([1, 2, 3, 2],"float32"); a = paddle.nn.functional.conv2d(x, w); return paddle.matmul(a, v)
    settings: {mode: inference}
    match:
      - api: [matmul, Tensor.matmul]
        device: cpu
        mode: inference
        symptom: value
        culprit: [oneDNN kernel, '*_pass']
        config: conv2d.*matmul
  - id: onednn-conv-transpose-second-run
    severity: critical
    description: From its second run on, oneDNN's transposed convolution with a stride, and with a dilation or groups, gives wrong values or unwritten memory.
    example: paddle.nn.functional.conv2d_transpose(Tensor([2, 3, 4, 5],"float32"), Tensor([3, 2, 3, 2],"float32"), stride=2, dilation=2)
    settings: {mode: inference}
    flaky: true
    match:
      - api: ['nn.functional.conv?d_transpose', 'nn.Conv?DTranspose.__call__']
        device: cpu
        mode: inference
        stage: compare forward
        symptom: [value, nan, inf]
        culprit: [oneDNN kernel, none]
        error: second run
      - api: ['nn.functional.conv?d_transpose', 'nn.Conv?DTranspose.__call__']
        device: cpu
        mode: inference
        symptom: [value, nan, inf]
        culprit: none
        error: suspect an earlier run
  - id: onednn-empty-input
    severity: critical
    description: 'oneDNN''s kernels have no case for an empty tensor: most raise, concat and pooling kill the process, matmul returns unwritten memory, and slice gives a wrong shape.'
    example: paddle.hstack([Tensor([0, 3],"float32"), Tensor([0, 1],"float32")])
    settings: {mode: inference}
    match:
      - api: '*'
        device: cpu
        mode: inference
        symptom: error
        culprit: oneDNN kernel
        config: Tensor\(\[[^\]]*\b0\b
      - api: '*'
        device: cpu
        mode: inference
        stage: inference forward
        symptom: error
        culprit: '*_fuse_pass'
        error: std::exception
        config: Tensor\(\[[^\]]*\b0\b
      - api: [block_diag, Tensor.block_diag, column_stack, dstack, hstack, row_stack, vstack, diff, Tensor.diff, 'nn.functional.*pool?d', nn.functional.*alpha_dropout, nn.functional.local_response_norm, nn.functional.flash_attn_qkvpacked]
        device: cpu
        mode: inference
        category: paddle_crash
        stage: inference forward
        culprit: [oneDNN kernel, '*_fuse_pass', none]
        config: Tensor\(\[[^\]]*\b0\b
      - api: [matmul, Tensor.matmul, mm, Tensor.mm, Tensor.__matmul__, Tensor.__rmatmul__, compat.nn.functional.linear]
        device: cpu
        mode: inference
        stage: compare forward
        symptom: [value, nan, inf]
        culprit: oneDNN kernel
        config: Tensor\(\[[^\]]*\b0\b
      - api: [slice, Tensor.slice, tensor_split, Tensor.tensor_split]
        device: cpu
        mode: inference
        stage: compare forward
        symptom: shape
        culprit: oneDNN kernel
        config: Tensor\(\[[^\]]*\b0\b
      - api: [tensor_split, Tensor.tensor_split]
        device: cpu
        mode: inference
        stage: inference forward
        symptom: error
        culprit: oneDNN kernel
        error: std::exception
        config: ',9,?\]'
      - api: [audio.functional.mel_frequencies, hamming_window]
        device: cpu
        mode: inference
        stage: inference forward
        symptom: error
        culprit: [oneDNN kernel, constant_folding_pass]
        error: std::exception
        config: \(0,
  - id: onednn-fc-stale-bias
    severity: critical
    description: oneDNN's fc keeps the address of its first bias, so a bias that is an input, or is computed, is stale from the second run on.
    example: paddle.nn.functional.linear(Tensor([1, 2, 4],"float32"), Tensor([4, 2],"float32"), Tensor([2],"float32"))
    settings: {mode: inference}
    flaky: true
    match:
      - api: [nn.functional.linear, Tensor.__getitem__, nn.Linear*]
        device: cpu
        mode: inference
        symptom: [value, nan, inf]
        culprit: fc_onednn_enable_pass
      - api: nn.functional.linear
        device: cpu
        mode: inference
        symptom: [value, nan, inf]
        culprit: [none, remove_shadow_feed_pass]
        config: bias=|Tensor.*Tensor.*Tensor
      - api: [nn.functional.linear, compat.nn.MultiheadAttention.__call__]
        device: cpu
        mode: inference
        stage: compare forward
        symptom: [value, nan, inf]
        error: second run
      - api: nn.functional.conv2d
        device: cpu
        mode: inference
        symptom: [value, nan, inf]
        culprit: fc_onednn_enable_pass
        error: second run
        config: linear
  - id: onednn-fuses-other-dtypes
    severity: critical
    description: oneDNN's fuse passes also fuse operators of dtypes that oneDNN lacks, so in float64 an activation or a scale is dropped, or the predictor raises.
    example: x = Tensor([6],"float64"); return paddle.abs(x - Tensor([6],"float64"))
    settings: {mode: inference}
    match:
      - api: '*'
        dtype: [float64, int*, complex*]
        device: cpu
        mode: inference
        symptom: [value, dtype]
        culprit: [elementwise_act_onednn_fuse_pass, operator_scale_onednn_fuse_pass]
      - api: '*'
        dtype: [float64, int*, complex*]
        device: cpu
        mode: inference
        symptom: error
        culprit: '*_fuse_pass'
        error: should have corresponding OpInfo|kernel output args
      - api: [linalg.pinv, Tensor.pinv]
        dtype: complex*
        device: cpu
        mode: inference
        symptom: value
        culprit: oneDNN kernel
      - api: [nn.*Cell.__call__, distribution.Categorical.sample, distribution.Multinomial.sample]
        device: cpu
        mode: inference
        symptom: error
        culprit: [unoptimised predictor, '*_fuse_pass']
        error: should have corresponding OpInfo
      - api: [logaddexp, Tensor.logaddexp, nn.Sequential.__call__, distribution.StickBreakingTransform.*]
        dtype: float64
        device: cpu
        mode: inference
        symptom: [value, nan, inf]
        culprit: [elementwise_act_onednn_fuse_pass*, fc_activation_fuse_pass]
      - api: nn.functional.*alpha_dropout
        dtype: float64
        device: cpu
        mode: inference
        stage: compare forward
        symptom: property
        error: units were kept
      - api: [logaddexp, Tensor.logaddexp]
        device: cpu
        mode: inference
        dtype: float64
        symptom: inf
        culprit: operator_scale_onednn_fuse_pass
  - id: onednn-interpolate-refused
    severity: medium
    description: The predictor raises NotImplementedError for interpolate, whose scale attribute it cannot convert.
    example: x = Tensor([1, 1, 3, 3],"float32"); a = paddle.nn.functional.conv2d(x, Tensor([1, 1, 1, 1],"float32")); return paddle.nn.functional.interpolate(a, scale_factor=2)
    settings: {mode: inference}
    match:
      - api: [nn.functional.interpolate, nn.functional.upsample, nn.Upsample.__call__, nn.Upsampling*.__call__]
        device: cpu
        mode: inference
        symptom: error
        culprit: [oneDNN kernel, unoptimised predictor]
        error: ConvertPirAttribute2RuntimeAttribute
  - id: onednn-layer-norm-axes
    severity: medium
    description: The predictor raises for a layer norm over several axes, instead of using the plain kernel.
    example: paddle.nn.functional.layer_norm(Tensor([2, 3, 4],"float32"), [3,4])
    settings: {mode: inference}
    match:
      - api: [nn.functional.layer_norm, nn.LayerNorm.__call__, layer_norm]
        device: cpu
        mode: inference
        symptom: error
        culprit: oneDNN kernel
        error: supports only last logical axis
  - id: onednn-matmul-add-broadcast
    severity: critical
    description: A product that is fused with a sum loses the axes that the other term adds by broadcasting.
    example: y = paddle.matmul(Tensor([3, 6],"float32"), Tensor([6, 3],"float32")); return paddle.add(y, Tensor([2, 1, 3],"float32"))
    settings: {mode: inference}
    match:
      - api: [add, Tensor.add, Tensor.add_, Tensor.__add__]
        device: cpu
        mode: inference
        symptom: shape
        culprit: matmul_elementwise_add_fuse_pass
  - id: onednn-matmul-transposed-vector
    severity: medium
    description: oneDNN's matmul raises when a vector is transposed, which the docstring says has no effect. On a CPU without AVX-512 it corrupts the heap.
    example: paddle.matmul(Tensor([4],"float32"), Tensor([4],"float32"), True, True)
    settings: {mode: inference}
    match:
      - api: [matmul, Tensor.matmul]
        device: cpu
        mode: inference
        symptom: [error, SIGABRT]
        culprit: oneDNN kernel
        config: 'True'
  - id: onednn-multiply-gradient-broadcast
    severity: medium
    description: In a saved model that takes a gradient, as jacobian does, oneDNN's gradient of a product raises when both factors are broadcast.
    example: paddle.autograd.jacobian(Tensor([3],"float32"), Tensor([4],"float32"))
    settings: {mode: inference}
    match:
      - api: autograd.jacobian
        device: cpu
        mode: inference
        stage: inference forward
        symptom: error
        culprit: oneDNN kernel
        error: std::exception
  - id: onednn-pad-crash
    severity: critical
    description: oneDNN's pad takes every tensor for an image, and so pads the wrong axes or kills the process.
    example: paddle.nn.functional.pad(Tensor([2, 3, 4, 5],"float32"), [1,2,1,1,3,4,5,6], value=1.0)
    settings: {mode: inference}
    flaky: true
    match:
      - api: [nn.functional.pad, nn.functional.zeropad2d]
        device: cpu
        mode: inference
        category: paddle_crash
        stage: inference forward
      - api: [nn.functional.pad, compat.nn.functional.pad]
        device: cpu
        mode: inference
        symptom: shape
        culprit: [unoptimised predictor, oneDNN kernel]
      - api: [nn.functional.zeropad2d, 'nn.ZeroPad?D.__call__', 'nn.ConstantPad?D.__call__']
        device: cpu
        mode: inference
        symptom: error
        culprit: oneDNN kernel
        config: '"N[LDHW]+C"'
      - api: [distribution.StickBreakingTransform.*, distribution.ChainTransform.*, distribution.TransformedDistribution.*]
        device: cpu
        mode: inference
        category: paddle_crash
        stage: inference forward
        culprit: oneDNN kernel
        config: StickBreaking
  - id: onednn-prelu-channels-last
    severity: medium
    description: oneDNN's prelu looks for the channels on axis 1, whatever the data_format.
    example: paddle.nn.functional.prelu(Tensor([2, 4, 5],"float32"), Tensor([5],"float32"), data_format="NLC")
    settings: {mode: inference}
    match:
      - api: [nn.functional.prelu, nn.PReLU.__call__]
        device: cpu
        mode: inference
        symptom: error
        culprit: oneDNN kernel
        error: For mode 'channel'
  - id: onednn-prelu-unwritten
    severity: critical
    description: With one weight, oneDNN's prelu leaves most of a matrix unwritten.
    example: y = paddle.matmul(Tensor([2, 2],"float32"), Tensor([2, 4],"float32")); z = paddle.nn.functional.softmax(y, axis=0); return paddle.nn.functional.prelu(z, Tensor([1],"float32"))
    settings: {mode: inference}
    flaky: true
    match:
      - api: [nn.functional.prelu, nn.PReLU.__call__]
        device: cpu
        mode: inference
        symptom: [value, nan, inf]
        culprit: oneDNN kernel
  - id: onednn-reshape-fuse-type
    severity: medium
    description: The predictor raises when a transpose and the reshape after it are fused, and their result goes into concat or into another such pair.
    example: a = paddle.transpose(Tensor([1, 3, 4, 5],"float32"), [0,2,3,1]); b = paddle.reshape(a, [1,-1,1]); return paddle.concat([b, b], 1)
    settings: {mode: inference}
    match:
      - api: [concat, Tensor.concat]
        device: cpu
        mode: inference
        symptom: error
        culprit: operator_reshape_onednn_fuse_pass
        error: must be equal to type
      - api: [transpose, Tensor.transpose, reshape, Tensor.reshape, distribution.MultivariateNormal.*prob]
        device: cpu
        mode: inference
        stage: inference forward
        symptom: error
        culprit: operator_reshape_onednn_fuse_pass
        error: equal to or greater than the axis's size
  - id: onednn-softplus-threshold
    severity: critical
    description: oneDNN's softplus ignores the threshold.
    example: paddle.nn.functional.softplus(Tensor([3, 4],"float32"), 2.0, 1.0)
    settings: {mode: inference}
    match:
      - api: nn.functional.softplus
        device: cpu
        mode: inference
        symptom: value
        culprit: oneDNN kernel
  - id: onednn-split-inferred-section
    severity: critical
    description: With a section of -1, oneDNN's split takes the pieces after it from the wrong place.
    example: paddle.split(Tensor([2, 7],"float32"), [2,-1,1], 1)
    settings: {mode: inference}
    match:
      - api: [split, Tensor.split]
        device: cpu
        mode: inference
        symptom: value
        culprit: oneDNN kernel
        config: '[\[,]-1,'
  - id: optimizer-tensor-rate
    severity: medium
    description: A tensor as learning_rate raises, though six optimizers document it.
    example: paddle.optimizer.Momentum(Tensor([],"float32"), parameters=[Tensor([4, 5],"float32")])
    match:
      - api: [optimizer.Momentum.step, optimizer.Adadelta.step, optimizer.Adagrad.step, optimizer.ASGD.step, optimizer.Lamb.step, optimizer.Rprop.step]
        device: cpu
        stage: dygraph forward
        symptom: error
        error: learning rate should be float or LRScheduler
  - id: out-unfilled-for-integers
    severity: critical
    description: For an integer input, sin and its like leave out as it was.
    example: paddle.sin(Tensor([3],"int64"), out=Tensor([3],"float32"))
    match:
      - api: [sin, Tensor.sin, sin_, Tensor.sin_, cos, Tensor.cos, cos_, Tensor.cos_, tan, Tensor.tan, tan_, Tensor.tan_, asin, Tensor.asin, asin_, Tensor.asin_, acos, Tensor.acos, acos_, Tensor.acos_, atan, Tensor.atan, atan_, Tensor.atan_]
        dtype: int*
        device: cpu
        mode: accuracy
        stage: compare forward
        symptom: property
        config: out=
  - id: overlapping-view-gradient
    severity: critical
    description: An element that the view holds twice gets one of its gradients instead of their sum.
    example: paddle.unfold(Tensor([2, 7],"float32"), 1, 3, 2)
    match:
      - api: [as_strided, Tensor.as_strided, unfold, Tensor.unfold]
        device: cpu
        mode: accuracy
        stage: compare backward
        pattern: none
        symptom: value
        config: ^(?!.*; )
  - id: p-norm-gradient-epsilon
    severity: critical
    description: The gradient of a p-norm adds epsilon to the norm that it divides by, so normalize with a large epsilon, and any tiny vector, get a wrong gradient.
    example: paddle.nn.functional.normalize(Tensor([2, 3],"float32"), axis=0, epsilon=0.25)
    match:
      - api: nn.functional.normalize
        device: cpu
        stage: compare backward
        pattern: none
        symptom: value
        severity: critical
        config: epsilon=0\.\d
      - api: [linalg.norm, Tensor.norm, linalg.vector_norm, linalg.matrix_norm, pdist, cdist, Tensor.cdist, nn.functional.pairwise_distance, norm]
        device: cpu
        mode: accuracy
        stage: compare backward
        profile: [tiny, squares_underflow]
        symptom: value
      - api: [linalg.norm, Tensor.norm, linalg.vector_norm, linalg.matrix_norm, pdist, cdist, Tensor.cdist, nn.functional.pairwise_distance, norm, nn.functional.pdist, nn.functional.triplet_margin_loss, nn.TripletMarginLoss.__call__]
        dtype: [float64, complex128]
        device: cpu
        stage: compare backward
        pattern: none
        symptom: value
        error: off by \S+e-1[0-3]
      - api: nn.functional.normalize
        dtype: float64
        device: cpu
        stage: backward
        pattern: none
        symptom: value
        error: off by \S+e-(09|1\d)
      - api: [linalg.norm, Tensor.norm, norm]
        device: cpu
        mode: cinn_vs_dygraph
        stage: compare backward
        profile: [tiny, squares_underflow]
      - api: [linalg.vector_norm, linalg.matrix_norm]
        device: cpu
        mode: cinn_vs_dygraph
        stage: compare backward
        profile: [tiny, squares_underflow]
        symptom: value
  - id: pad-int64-tensor
    severity: medium
    description: Paddings in an int64 tensor work for a 5-D input but raise for a 3-D or 4-D one, because they are joined with int32 zeros.
    example: paddle.nn.functional.pad(Tensor([1, 2, 9, 9],"float32"), Tensor([4],"int64"), mode="reflect")
    match:
      - api: nn.functional.pad
        device: cpu
        stage: dygraph forward
        symptom: error
        error: tensor in list isn.t consistent
  - id: pow-complex-gradient
    severity: critical
    description: With a tensor exponent, complex gradients are wrong (1.77-6.18j; finite differences give -4.90-4.17j).
    example: paddle.pow(Tensor([5],"complex128"), Tensor([5],"complex128"))
    match:
      - api: [pow, Tensor.pow, pow_, Tensor.pow_, Tensor.__pow__]
        dtype: complex*
        device: cpu
        category: paddle_accuracy
        stage: compare backward
        pattern: none
  - id: pow-integers-through-float64
    severity: lowest
    description: 'Integer powers with a tensor exponent, and so square under prim, pass through float64: 7 ** 22 is 3909821048582988288; 3909821048582988049 is right.'
    example: paddle.pow(Tensor([4],"int64"), Tensor([4],"int64"))
    settings: {values: all}
    match:
      - api: [pow, Tensor.pow, pow_, Tensor.pow_, Tensor.__pow__]
        device: cpu
        mode: accuracy
        category: paddle_edge
        stage: compare
        profile: large_powers
      - api: [square, Tensor.square, square_, Tensor.square_]
        dtype: int64
        device: cpu
        mode: cinn_vs_dygraph
        symptom: value
      - api: Tensor.__pow__
        dtype: int64
        device: cpu
        mode: cinn_vs_dygraph
        stage: compare forward
        profile: large_powers
        symptom: value
      - api: Tensor.__pow__
        device: cpu
        mode: inference
        dtype: int64
        profile: large_powers
        symptom: value
        culprit: unoptimised predictor
  - id: pow-of-minus-inf
    severity: lowest
    description: (-inf) ** 3 is inf; -inf is right.
    example: paddle.pow(Tensor([16],"float32"), 3)
    settings: {values: all}
    match:
      - api: [pow, Tensor.pow, pow_, Tensor.pow_, Tensor.__pow__]
        device: cpu
        mode: accuracy
        category: paddle_edge
        profile: [inf, minus_inf_rows]
        symptom: inf
      - api: sparse.pow
        device: cpu
        mode: accuracy
        stage: compare forward
        profile: [inf, same_inf, minus_inf_rows]
  - id: predictor-index-put-keeps-output
    severity: critical
    description: From the predictor's second run on, index_put writes into its previous result and ignores the new x.
    example: paddle.index_put(Tensor([4, 5],"float32"), tuple(Tensor([2],"int64"), Tensor([2],"int64")), Tensor([1],"float32"), True)
    settings: {mode: inference}
    match:
      - api: [index_put, Tensor.index_put, index_put_, Tensor.index_put_]
        device: cpu
        mode: inference
        symptom: value
        culprit: unoptimised predictor
  - id: predictor-inplace-pass
    severity: critical
    description: With oneDNN, inplace_pass lets an operator overwrite a value that is still needed, so a returned value changes, sinc is 1 everywhere and nanquantile picks the wrong element.
    example: x = Tensor([3, 4],"float32"); a = paddle.exp(x); return a, paddle.square(a)
    settings: {mode: inference}
    match:
      - api: '*'
        device: cpu
        mode: inference
        symptom: [value, nan, inf]
        culprit: inplace_pass
  - id: predictor-loses-repeated-output
    severity: medium
    description: When two results are the same value, the predictor gives only one of them or raises.
    example: x = Tensor([3],"float32"); a = paddle.exp(x); return a, paddle.positive(a), paddle.sin(x)
    settings: {mode: inference}
    match:
      - api: '*'
        device: cpu
        mode: inference
        symptom: error
        culprit: unoptimised predictor
        error: predictor gave \d+ results
      - api: '*'
        device: cpu
        mode: inference
        symptom: error
        culprit: common_subexpression_elimination_pass
        error: fetch_name_\d+ is not found
  - id: predictor-matrix-exp
    severity: critical
    description: The predictor aborts on a saved matrix_exp.
    example: paddle.linalg.matrix_exp(Tensor([2, 2],"float32"))
    settings: {mode: inference}
    match:
      - api: linalg.matrix_exp
        device: cpu
        mode: inference
        category: paddle_crash
        stage: inference forward
  - id: prelu-frozen-input
    severity: critical
    description: Backward crashes when only the weight wants a gradient, as in a first layer.
    example: paddle.nn.functional.prelu(Tensor([11],"float32"), Tensor([1],"float32"))
    match:
      - api: [nn.functional.prelu, nn.PReLU.__call__]
        device: cpu
        category: paddle_crash
        stage: backward
        pattern: [input, frozen]
  - id: prim-0d-diag
    severity: critical
    description: The prim decomposition of diag and diagflat dies with SIGSEGV on a 0-D or an empty tensor.
    example: paddle.diagflat(Tensor([],"float64"))
    settings: {mode: cinn_vs_dygraph}
    flaky: true
    match:
      - api: [diagflat, Tensor.diagflat, diag, Tensor.diag]
        device: cpu
        mode: cinn_vs_dygraph
        category: [paddle_crash, timeout]
        config: Tensor\(\[\],
      - api: [diag, Tensor.diag, linalg.corrcoef, Tensor.corrcoef]
        device: cpu
        mode: cinn_vs_dygraph
        category: paddle_crash
        stage: static
        config: Tensor\(\[[^\]]*\b0\b
  - id: prim-0d-reduction
    severity: medium
    description: Under prim, reducing a 0-D tensor over axis 0 or -1 raises, though dygraph takes it.
    example: paddle.prod(Tensor([],"float64"), -1)
    settings: {mode: cinn_vs_dygraph}
    match:
      - api: [count_nonzero, Tensor.count_nonzero, logsumexp, Tensor.logsumexp, nanmean, Tensor.nanmean, nansum, Tensor.nansum, prod, Tensor.prod]
        device: cpu
        mode: cinn_vs_dygraph
        category: paddle_error
        stage: static
        config: Tensor\(\[\],
      - api: vecdot
        device: cpu
        mode: cinn_vs_dygraph
        error: exceeds the number of elements in origin_dims
  - id: prim-0d-sort
    severity: medium
    description: Under prim, the gradient of sorting a 0-D tensor raises; with the axis -1 it may crash instead.
    example: paddle.sort(Tensor([],"float32"), 0)
    settings: {mode: cinn_vs_dygraph}
    flaky: true
    match:
      - api: [sort, Tensor.sort, msort, Tensor.msort]
        device: cpu
        mode: cinn_vs_dygraph
        category: [paddle_error, paddle_crash]
        stage: static
        config: Tensor\(\[\],
  - id: prim-add-n-bfloat16
    severity: critical
    description: On the way to CINN, add_n of bfloat16 tensors dies with SIGSEGV, raises or hangs.
    example: paddle.add_n([Tensor([2, 5],"bfloat16"), Tensor([2, 5],"bfloat16"), Tensor([2, 5],"bfloat16")])
    settings: {mode: cinn_vs_dygraph}
    flaky: true
    match:
      - api: [add_n, Tensor.add_n]
        dtype: '*float16'
        device: cpu
        mode: cinn_vs_dygraph
        category: [paddle_crash, timeout]
        stage: static
      - api: [add_n, Tensor.add_n]
        device: cpu
        mode: cinn_vs_dygraph
        dtype: bfloat16
        stage: static forward
        symptom: error
        error: shall be defined
  - id: prim-angle-gradient
    severity: critical
    description: The prim gradient of a complex angle is 0.
    example: paddle.angle(Tensor([4],"complex64"))
    settings: {mode: cinn_vs_dygraph}
    match:
      - api: [angle, Tensor.angle]
        dtype: complex*
        device: cpu
        mode: cinn_vs_dygraph
        stage: compare backward
        pattern: none
  - id: prim-any-empty-dtype
    severity: critical
    description: Under prim an empty input keeps its dtype; bool is right.
    example: paddle.any(Tensor([3, 0],"float32"), 1)
    settings: {mode: cinn_vs_dygraph}
    match:
      - api: [any, Tensor.any]
        device: cpu
        mode: cinn_vs_dygraph
        symptom: dtype
  - id: prim-batch-norm-empty
    severity: critical
    description: Under prim, an empty batch turns the running statistics of batch_norm into NaN, while dygraph keeps them.
    example: paddle.nn.functional.batch_norm(Tensor([3, 4, 0],"float32"), Tensor([4],"float32",stop_gradient=True), Tensor([4],"float32",stop_gradient=True), Tensor([4],"float32"), Tensor([4],"float32"), training=True, data_format="NCL")
    settings: {mode: cinn_vs_dygraph}
    match:
      - api: nn.functional.batch_norm
        device: cpu
        mode: cinn_vs_dygraph
        stage: compare
        pattern: none
        symptom: nan
        config: Tensor\(\[[^\]]*\b0\b
  - id: prim-batch-norm-frozen-input
    severity: critical
    description: Under prim, the weight of batch_norm gets a gradient of 0 when x is frozen.
    example: paddle.nn.functional.batch_norm(Tensor([2, 1, 2, 3],"float32"), Tensor([1],"float32",stop_gradient=True), Tensor([1],"float32",stop_gradient=True), Tensor([1],"float32"), Tensor([1],"float32"))
    settings: {mode: cinn_vs_dygraph, values: all}
    match:
      - api: [nn.functional.batch_norm, nn.BatchNorm*.__call__]
        device: cpu
        mode: cinn_vs_dygraph
        stage: compare backward
        pattern: [input, frozen]
        symptom: value
        error: gradient of (weight|bias)
      - api: [nn.BatchNorm*.__call__, nn.Sequential.__call__]
        device: cpu
        mode: cinn_vs_dygraph
        stage: compare backward
        pattern: [input, frozen]
        symptom: value
        error: gradient of self\.(\d\.)?(weight|bias).*static 0\.0, full
        config: BatchNorm
      - api: nn.functional.batch_norm
        device: cpu
        mode: cinn_vs_dygraph
        stage: compare backward
        pattern: [input, frozen]
        symptom: value
        error: static 0\.0, full
        config: '; '
  - id: prim-clip-nan
    severity: lowest
    description: Under prim, clip turns NaN into its upper bound, while dygraph keeps it.
    example: paddle.clip(Tensor([9],"float32"), min=0.5)
    settings: {mode: cinn_vs_dygraph, values: all}
    match:
      - api: [clip, Tensor.clip, Tensor.clip_, nn.functional.multi_margin_loss, nn.MultiMarginLoss.__call__]
        device: cpu
        mode: cinn_vs_dygraph
        stage: compare
        profile: ['*nan*', '*inf*']
      - api: [linalg.corrcoef, Tensor.corrcoef]
        device: cpu
        mode: cinn_vs_dygraph
        stage: compare forward
        symptom: nan
        error: static 1\.0, dygraph nan
      - api: [clamp, Tensor.clamp, Tensor.clamp_, cdist, Tensor.cdist, nn.functional.cosine_embedding_loss, nn.CosineEmbeddingLoss.__call__, nn.functional.triplet_margin_loss, nn.TripletMarginLoss.__call__, nn.functional.triplet_margin_with_distance_loss, nn.TripletMarginWithDistanceLoss.__call__]
        device: cpu
        mode: cinn_vs_dygraph
        stage: compare forward
        profile: ['*nan*', '*inf*', huge]
        symptom: nan
        error: dygraph nan
  - id: prim-complex-conjugate
    severity: critical
    description: Under prim, the gradients of complex products and elementwise functions lack the conjugate.
    example: paddle.exp(Tensor([4],"complex64"))
    settings: {mode: cinn_vs_dygraph}
    match:
      - api: [Tensor.__truediv__, Tensor.__mul__, divide, Tensor.divide, divide_, Tensor.divide_, multiply, Tensor.multiply, multiply_, Tensor.multiply_, atan, Tensor.atan, atan_, Tensor.atan_, exp, Tensor.exp, Tensor.exp_, expm1, Tensor.expm1, expm1_, sin, Tensor.sin, sin_, Tensor.sin_, square, Tensor.square, square_, Tensor.square_, tanh, Tensor.tanh, tanh_, Tensor.tanh_, normal, normal_, Tensor.normal_, cos, Tensor.cos, cos_, Tensor.cos_, dot, Tensor.dot, log, Tensor.log, log_, Tensor.log_, reciprocal, Tensor.reciprocal, Tensor.reciprocal_, sqrt, Tensor.sqrt, Tensor.sqrt_]
        device: cpu
        mode: cinn_vs_dygraph
        stage: compare backward
        pattern: none
        config: complex
      - api: [cumprod, Tensor.cumprod, cumprod_, Tensor.cumprod_]
        dtype: complex*
        device: cpu
        mode: cinn_vs_dygraph
        stage: compare backward
        pattern: none
      - api: [vander, Tensor.vander, vecdot, outer, Tensor.outer, linalg.pinv, Tensor.pinv]
        dtype: complex*
        device: cpu
        mode: cinn_vs_dygraph
        stage: compare backward
        pattern: none
        symptom: value
  - id: prim-complex-rejected
    severity: medium
    description: Under prim a complex input raises, because the decomposition uses operators that reject it.
    example: paddle.unbind(Tensor([2, 3],"complex64"))
    settings: {mode: cinn_vs_dygraph}
    match:
      - api: [Tensor.__getitem__, diag, Tensor.diag, unbind, Tensor.unbind]
        dtype: complex*
        device: cpu
        mode: cinn_vs_dygraph
        category: paddle_error
        error: Check data type error
  - id: prim-gather-0d-index
    severity: medium
    description: Under prim a 0-D index raises a rank error; dygraph runs.
    example: paddle.gather(Tensor([2, 5],"float32"), Tensor([],"int64"), 1)
    settings: {mode: cinn_vs_dygraph}
    match:
      - api: [gather, Tensor.gather]
        device: cpu
        mode: cinn_vs_dygraph
        category: paddle_error
        config: Tensor\(\[\],"int
  - id: prim-gelu-gradient-in-float32
    severity: low
    description: The prim gradient uses float32 constants, so a float64 gradient has seven digits.
    example: paddle.nn.functional.gelu(Tensor([9],"float64"))
    settings: {mode: cinn_vs_dygraph}
    match:
      - api: [nn.functional.gelu, nn.GELU.__call__]
        dtype: float64
        device: cpu
        mode: cinn_vs_dygraph
        stage: compare backward
        pattern: none
        severity: low
      - api: nn.Sequential.__call__
        dtype: float64
        device: cpu
        mode: cinn_vs_dygraph
        stage: compare backward
        pattern: none
        severity: low
        config: GELU
  - id: prim-getitem-ignores-upstream
    severity: critical
    description: Under prim the gradient of a single element is built from a constant [1], so it ignores the upstream gradient for a vector and raises for a matrix.
    example: paddle.Tensor.__getitem__(Tensor([3],"float32"), 1)
    settings: {mode: cinn_vs_dygraph}
    match:
      - api: Tensor.__getitem__
        device: cpu
        mode: cinn_vs_dygraph
        stage: compare backward
        pattern: none
        symptom: value
      - api: Tensor.__getitem__
        device: cpu
        mode: cinn_vs_dygraph
        stage: static
        symptom: error
        error: Size of 'paddings'
  - id: prim-index-put-bool-index
    severity: medium
    description: Under prim, backward raises on a boolean index.
    example: paddle.index_put(Tensor([4, 5],"float32"), tuple(Tensor([4],"bool"),), Tensor([2, 5],"float32"))
    settings: {mode: cinn_vs_dygraph}
    match:
      - api: [Tensor.__setitem__, index_put*, Tensor.index_put*]
        device: cpu
        mode: cinn_vs_dygraph
        category: paddle_error
        error: Index holds the wrong type
  - id: prim-index-put-value-gradient
    severity: critical
    description: Under prim the gradient of a broadcast value keeps the broadcast shape instead of being summed to its own.
    example: paddle.index_put(Tensor([4, 5],"float32"), tuple(Tensor([2],"int64"),), Tensor([],"float32"))
    settings: {mode: cinn_vs_dygraph}
    match:
      - api: [Tensor.__setitem__, index_put*, Tensor.index_put*]
        device: cpu
        mode: cinn_vs_dygraph
        stage: compare backward
        pattern: none
        symptom: shape
  - id: prim-inf-norm
    severity: critical
    description: 'The decomposed infinity norms omit the absolute value: -0.75 where 5.32 is right, and NaN gradients.'
    example: paddle.linalg.vector_norm(Tensor([6, 3],"float32"), math.inf, 1)
    settings: {mode: cinn_vs_dygraph}
    match:
      - api: [linalg.norm, Tensor.norm, linalg.vector_norm, linalg.matrix_norm, pdist, nn.functional.pairwise_distance, norm, nn.functional.pdist]
        device: cpu
        mode: cinn_vs_dygraph
        category: paddle_accuracy
        config: inf
      - api: [norm, Tensor.norm]
        device: cpu
        mode: cinn_vs_dygraph
        category: paddle_edge
        stage: compare forward
        symptom: [value, inf]
        config: p=math\.inf
  - id: prim-instance-norm-empty
    severity: critical
    description: On the way to CINN, instance_norm of an empty batch dies with SIGFPE.
    example: paddle.nn.functional.instance_norm(Tensor([0, 3, 7],"float32"), weight=Tensor([3],"float32"), bias=Tensor([3],"float32"), data_format="NCL")
    settings: {mode: cinn_vs_dygraph}
    match:
      - api: nn.functional.instance_norm
        device: cpu
        mode: cinn_vs_dygraph
        category: paddle_crash
        stage: static
        config: Tensor\(\[[^\]]*\b0\b
  - id: prim-kron-empty
    severity: critical
    description: Under prim, building the gradient of kron for an empty operand dies with SIGFPE or raises.
    example: paddle.kron(Tensor([0, 2],"float32"), Tensor([2, 4],"float32"))
    settings: {mode: cinn_vs_dygraph}
    match:
      - api: [kron, Tensor.kron]
        device: cpu
        mode: cinn_vs_dygraph
        category: paddle_crash
        stage: static
        config: Tensor\(\[[^\]]*\b0\b
      - api: [kron, Tensor.kron]
        device: cpu
        mode: cinn_vs_dygraph
        stage: static forward
        symptom: error
        error: repeats should be larger than zero
        config: Tensor\(\[[^\]]*\b0\b
  - id: prim-lerp-broadcast-weight
    severity: medium
    description: The prim decomposition raises when weight has more dimensions than x and y.
    example: paddle.lerp(Tensor([3],"float32"), Tensor([2, 3],"float32"), Tensor([4, 2, 3],"float32"))
    settings: {mode: cinn_vs_dygraph}
    match:
      - api: [lerp, Tensor.lerp, Tensor.lerp_]
        device: cpu
        mode: cinn_vs_dygraph
        error: expand_v2
  - id: prim-maximum-0d-gradient
    severity: critical
    description: The prim gradient of a 0-D tensor has shape [1]; [] is right.
    example: paddle.maximum(Tensor([],"float32"), Tensor([],"float32"))
    settings: {mode: cinn_vs_dygraph}
    match:
      - api: [maximum, Tensor.maximum, minimum, Tensor.minimum, logaddexp, Tensor.logaddexp]
        device: cpu
        mode: cinn_vs_dygraph
        stage: compare backward
        pattern: none
        symptom: shape
      - api: audio.functional.power_to_db
        device: cpu
        mode: cinn_vs_dygraph
        stage: static backward
        symptom: error
        error: expand_v2
  - id: prim-pdist-gradient-nan
    severity: critical
    description: Under prim the gradient of a p-norm with a p such as 1.5 or 3 is NaN at a zero vector, where dygraph gives 0, so that of pdist is NaN everywhere.
    example: paddle.pdist(Tensor([4, 3],"float32"), 1.5)
    settings: {mode: cinn_vs_dygraph}
    match:
      - api: pdist
        device: cpu
        mode: cinn_vs_dygraph
        stage: compare backward
        pattern: none
        symptom: nan
      - api: [linalg.vector_norm, nn.functional.normalize]
        device: cpu
        mode: cinn_vs_dygraph
        stage: compare backward
        profile: [zero_rows, tiny]
        symptom: nan
        error: static nan
        config: \b(1\.5|3\.0)\b
  - id: prim-pow-gradient-at-zero
    severity: high
    description: Under prim, the gradient of 0 to the power of a tensor that holds 0 is NaN; dygraph gives the right 0.
    example: paddle.Tensor.__rpow__(Tensor([9],"int64"), Tensor([],"float32"))
    settings: {mode: cinn_vs_dygraph, values: all}
    match:
      - api: Tensor.__rpow__
        device: cpu
        mode: cinn_vs_dygraph
        stage: compare backward
        profile: [zeros, zero_rows]
        symptom: nan
        error: static nan
      - api: distribution.Geometric.pmf
        device: cpu
        mode: cinn_vs_dygraph
        stage: compare backward
        profile: certain
        symptom: nan
        error: static nan
  - id: prim-put-along-axis-empty-index
    severity: medium
    description: Under prim, building the gradient of put_along_axis raises a range error when the indices are empty.
    example: paddle.put_along_axis(Tensor([3, 5],"float32"), Tensor([3, 0],"int64"), Tensor([3, 0],"float32"), 1)
    settings: {mode: cinn_vs_dygraph}
    match:
      - api: [put_along_axis, Tensor.put_along_axis]
        device: cpu
        mode: cinn_vs_dygraph
        stage: static forward
        symptom: error
        error: _M_range_check
        config: Tensor\(\[[^\]]*\b0\b
  - id: prim-reduce-as
    severity: medium
    description: Under prim, reduce_as to a target of lower rank raises while its gradient is built.
    example: paddle.reduce_as(Tensor([1, 2, 3, 3],"float32"), Tensor([3, 1],"float32"))
    settings: {mode: cinn_vs_dygraph}
    match:
      - api: [reduce_as, Tensor.reduce_as]
        device: cpu
        mode: cinn_vs_dygraph
        stage: static
        symptom: error
        error: expand_v2
  - id: prim-scatter-values-gradient
    severity: critical
    description: Under prim, put_along_axis gives some of its values the square of their gradient, which also spoils the second derivatives of sort and topk.
    example: paddle.put_along_axis(Tensor([3, 5],"float32"), Tensor([3, 2],"int64"), Tensor([3, 2],"float32"), 1)
    settings: {mode: cinn_vs_dygraph}
    match:
      - api: [put_along_axis*, Tensor.put_along_axis*, scatter*, Tensor.scatter*]
        device: cpu
        mode: cinn_vs_dygraph
        stage: compare backward
        pattern: none
        error: gradient of (values|updates)
      - api: [sort, Tensor.sort, msort, compat.sort, topk, Tensor.topk]
        device: cpu
        mode: cinn_vs_dygraph
        order: 2
        stage: compare
        symptom: value
  - id: prim-softmax-empty-axis
    severity: medium
    description: Under prim, softmax over an empty axis raises, because its decomposition takes a maximum.
    example: paddle.nn.functional.softmax(Tensor([3, 0],"float32"))
    settings: {mode: cinn_vs_dygraph}
    match:
      - api: [nn.functional.softmax, nn.functional.softmax_, nn.functional.log_softmax, compat.nn.functional.softmax, nn.functional.scaled_dot_product_attention, compat.nn.functional.scaled_dot_product_attention, nn.functional.flash_attention.flash_attention, nn.functional.flash_attn_qkvpacked]
        device: cpu
        mode: cinn_vs_dygraph
        stage: static forward
        symptom: error
        error: Cannot perform reduction along an axis
        config: Tensor\(\[[^\]]*\b0\b
  - id: prim-sum-gradient-dtype
    severity: critical
    description: Under prim the gradient has the dtype that the sum was asked for, not the input's.
    example: paddle.sum(Tensor([3, 4],"float64"), 1, "float32")
    settings: {mode: cinn_vs_dygraph}
    match:
      - api: [sum, Tensor.sum]
        device: cpu
        mode: cinn_vs_dygraph
        stage: compare backward
        pattern: none
        symptom: dtype
  - id: prim-swiglu-frozen-input
    severity: critical
    description: Under prim, building the gradient of swiglu dies with SIGSEGV when y is frozen.
    example: paddle.nn.functional.swiglu(Tensor([2],"float32"), Tensor([2],"float32",stop_gradient=True))
    settings: {mode: cinn_vs_dygraph}
    match:
      - api: [nn.functional.swiglu, incubate.nn.functional.swiglu]
        device: cpu
        mode: cinn_vs_dygraph
        category: paddle_crash
        stage: static forward
        symptom: SIGSEGV
  - id: prim-tensor-split-beyond-axis
    severity: medium
    description: The prim gradient of slice does not limit its bounds to the axis, so tensor_split beyond the axis, and diff of an empty vector, raise.
    example: paddle.tensor_split(Tensor([7, 2],"float32"), list[2,9])
    settings: {mode: cinn_vs_dygraph}
    match:
      - api: [tensor_split, Tensor.tensor_split]
        device: cpu
        mode: cinn_vs_dygraph
        category: paddle_error
        error: no less than 0
      - api: [hsplit, Tensor.hsplit, vsplit, Tensor.vsplit, slice, Tensor.slice, diff, Tensor.diff, trapezoid, Tensor.trapezoid, cumulative_trapezoid, Tensor.cumulative_trapezoid]
        device: cpu
        mode: cinn_vs_dygraph
        stage: static forward
        symptom: error
        error: no less than 0|'paddings' should >= 0
        config: Tensor\(\[[^\]]*\b0\b
  - id: prim-tile-empty
    severity: critical
    description: Under prim, building the gradient of tile dies with SIGFPE when a repeat is 0.
    example: paddle.tile(Tensor([2, 0],"float32"), [2,1,0])
    settings: {mode: cinn_vs_dygraph}
    match:
      - api: [tile, Tensor.tile]
        device: cpu
        mode: cinn_vs_dygraph
        category: paddle_crash
        stage: static
        config: Tensor\(\[[^\]]*\b0\b
  - id: prod-complex-gradient
    severity: critical
    description: The complex gradient lacks the conjugate of the other factors.
    example: paddle.prod(Tensor([3, 2],"complex128"), 0)
    match:
      - api: [prod, Tensor.prod]
        dtype: complex*
        device: cpu
        mode: accuracy
        stage: compare backward
        pattern: none
  - id: prod-gradient-at-zero
    severity: high
    description: The gradient at a zero element is NaN; right is the product of the others.
    example: paddle.prod(Tensor([5],"float32"))
    settings: {values: all}
    match:
      - api: [prod, Tensor.prod]
        device: cpu
        stage: compare backward
        profile: [zeros, zero_rows, tiny, squares_underflow]
        symptom: nan
      - api: [prod, Tensor.prod]
        device: cpu
        mode: cinn_vs_dygraph
        stage: compare backward
        profile: tiny
        symptom: value
        error: 'dygraph -?0\.0 '
  - id: put-along-axis-empty-backward
    severity: critical
    description: With an empty arr, backward dies with SIGSEGV.
    example: paddle.put_along_axis(Tensor([0, 5],"float32"), Tensor([1, 2],"int64"), 2.5, 1)
    match:
      - api: [put_along_axis, Tensor.put_along_axis, Tensor.put_along_axis_]
        device: cpu
        category: paddle_crash
        stage: backward
        pattern: none
        config: Tensor\(\[[^\]]*\b0\b
  - id: put-along-axis-long-indices
    severity: critical
    description: Indices that are longer than arr along the axis are not broadcast, so only the first line is written.
    example: paddle.put_along_axis(Tensor([3, 5],"float32"), Tensor([1, 7],"int64"), Tensor([1, 7],"float32"), 1, "add")
    match:
      - api: [put_along_axis*, Tensor.put_along_axis*]
        device: cpu
        mode: accuracy
        category: paddle_accuracy
        symptom: value
        config: Tensor\(\[1, \d+\],"int
  - id: put-along-axis-mul-gradient-at-zero
    severity: high
    description: The gradient of a product divides by its factors, so it is NaN at a zero where it should be the product of the others.
    example: paddle.put_along_axis(Tensor([5, 5],"float64"), Tensor([5, 4],"int64"), Tensor([5, 4],"float64"), 1, "mul")
    settings: {values: all}
    match:
      - api: [put_along_axis*, Tensor.put_along_axis*, scatter_reduce, Tensor.scatter_reduce]
        device: cpu
        mode: accuracy
        category: paddle_edge
        stage: compare backward
        profile: ['*zero*', ties, outside_domain, tiny, squares_underflow, huge, squares_overflow]
        symptom: [nan, inf, value]
        config: '"(mul|multiply|prod)"'
  - id: put-along-axis-number-dtype
    severity: medium
    description: A Python number is not converted to the dtype of arr, so 0.1 cannot be put into a float64 tensor.
    example: paddle.put_along_axis(Tensor([3, 5],"float64"), Tensor([1, 2],"int64"), 0.1, 1)
    match:
      - api: [put_along_axis*, Tensor.put_along_axis*]
        device: cpu
        category: paddle_error
        error: type of data we are trying to retrieve
  - id: put-along-axis-values-gradient-shape
    severity: critical
    description: When values is larger than indices, its gradient has the shape of indices instead of its own.
    example: paddle.put_along_axis(Tensor([4, 5],"float32"), Tensor([2, 2],"int64"), Tensor([3, 4],"float32"), 1, "add", True, False)
    match:
      - api: [put_along_axis*, Tensor.put_along_axis*]
        device: cpu
        mode: accuracy
        stage: compare backward
        pattern: none
        symptom: shape
  - id: qr-backward-empty
    severity: medium
    description: Backward raises or dies on a matrix with no elements, whose gradient is empty.
    example: paddle.linalg.qr(Tensor([0, 2],"float32"))
    match:
      - api: [linalg.qr, Tensor.qr]
        device: cpu
        category: [paddle_crash, paddle_error]
        stage: backward
        pattern: none
        config: Tensor\(\[(\d+, )*0[,\]]
  - id: qr-backward-missing-gradient
    severity: critical
    description: The backward pass of qr crashes when only Q or only R is used, as in svd_lowrank and pca_lowrank.
    example: paddle.linalg.qr(Tensor([3, 2],"float32"))
    match:
      - api: [linalg.qr, Tensor.qr]
        device: cpu
        category: paddle_crash
        stage: backward
        pattern: output
      - api: [linalg.svd_lowrank, Tensor.svd_lowrank, linalg.pca_lowrank, Tensor.pca_lowrank]
        device: cpu
        category: paddle_crash
        stage: backward
        pattern: none
  - id: quantile-one-q-shape
    severity: critical
    description: A q of one element gives no leading dimension; the documented shape is [1].
    example: paddle.quantile(Tensor([9],"float32"), list[0.3,])
    match:
      - api: [quantile, Tensor.quantile, nanquantile, Tensor.nanquantile]
        device: cpu
        mode: accuracy
        symptom: shape
        config: (list\[|tuple\()[\d.]+,[\])]
  - id: relu-drops-nan
    severity: lowest
    description: In dygraph relu(NaN) is 0, which hides NaN in the losses that are built on it, while relu under prim, relu6 and maximum keep it.
    example: paddle.nn.functional.relu(Tensor([6],"float32"))
    settings: {values: all}
    match:
      - api: [nn.functional.relu, nn.ReLU.__call__, nn.functional.relu_]
        device: cpu
        category: paddle_edge
        stage: compare
        profile: ['*nan*', '*inf*']
        symptom: nan
      - api: [nn.functional.hinge_embedding_loss, nn.HingeEmbeddingLoss.__call__, nn.functional.margin_ranking_loss, nn.MarginRankingLoss.__call__]
        device: cpu
        mode: accuracy
        category: paddle_edge
        profile: ['*nan*', same_inf]
        symptom: nan
      - api: sparse.nn.functional.relu
        device: cpu
        mode: accuracy
        stage: compare forward
        profile: nan
      - api: [nn.BatchNorm.__call__, nn.Sequential.__call__, nn.SimpleRNN.__call__, nn.SimpleRNNCell.__call__]
        device: cpu
        mode: accuracy
        stage: compare
        profile: ['*nan*', '*inf*']
        symptom: nan
        config: '"relu"|ReLU'
      - api: [nn.functional.hinge_embedding_loss, nn.HingeEmbeddingLoss.__call__, nn.functional.margin_ranking_loss, nn.MarginRankingLoss.__call__]
        device: cpu
        mode: cinn_vs_dygraph
        stage: compare forward
        profile: ['*nan*', same_inf]
        symptom: nan
        error: static nan
      - api: [nn.BatchNorm.__call__, nn.Sequential.__call__, nn.SimpleRNNCell.__call__]
        device: cpu
        mode: cinn_vs_dygraph
        stage: compare forward
        profile: ['*nan*', '*inf*']
        symptom: nan
        error: static nan
        config: '"relu"|ReLU'
      - api: nn.functional.relu
        device: cpu
        stage: compare forward
        symptom: nan
        error: there x=nan
      - api: nn.functional.relu
        device: cpu
        mode: inference
        profile: ['*nan*', '*inf*']
        symptom: nan
        error: inference nan
      - api: nn.functional.conv2d
        device: cpu
        mode: inference
        profile: ['*nan*', '*inf*']
        symptom: nan
        culprit: elementwise_act_onednn_fuse_pass
        error: inference nan, dygraph -?0\.0 
        config: relu
  - id: repeat-interleave-one-repeat
    severity: medium
    description: repeats of shape [1] raises, though it is documented to broadcast along the axis.
    example: paddle.repeat_interleave(Tensor([2, 3],"float32"), Tensor([1],"int64"), 1)
    match:
      - api: [repeat_interleave, Tensor.repeat_interleave]
        device: cpu
        category: paddle_error
        error: length of Input.RepeatsTensor
  - id: reshape-zero-of-empty
    severity: critical
    description: For an empty tensor, reshape may take a 0 in its shape for a size or for "keep this size", so flash_attn_qkvpacked loses its sequence length, and the prim rules of layer_norm, group_norm and index_sample raise.
    example: paddle.nn.functional.flash_attn_qkvpacked(Tensor([0, 6, 3, 0, 8],"float32"))
    match:
      - api: nn.functional.flash_attn_qkvpacked
        device: cpu
        mode: accuracy
        stage: compare forward
        symptom: shape
        config: Tensor\(\[[^\]]*\b0\b
      - api: [layer_norm, nn.functional.layer_norm, nn.functional.group_norm]
        device: cpu
        mode: cinn_vs_dygraph
        stage: static forward
        symptom: error
        error: Broadcast dimension mismatch|decomp_trans\.cc
        config: Tensor\(\[[^\]]*\b0\b
      - api: [index_sample, Tensor.index_sample]
        device: cpu
        mode: cinn_vs_dygraph
        stage: static forward
        symptom: error
        error: index of 0 in `shape`
        config: Tensor\(\[[^\]]*\b0\b
  - id: resize-of-empty
    severity: medium
    description: Enlarging an empty tensor raises ZeroDivisionError with fill_zero, and otherwise gives a tensor that holds no memory.
    example: paddle.Tensor.resize_(Tensor([0, 2],"float32"), [4,5], True)
    match:
      - api: Tensor.resize_
        device: cpu
        stage: dygraph forward
        symptom: error
        error: holds no memory|by zero
        config: Tensor\(\[[^\]]*\b0\b
  - id: rnn-frozen-weight
    severity: medium
    description: The backward pass of SimpleRNN, GRU and LSTM raises if any weight is frozen.
    example: paddle.nn.GRU(4, 5)(Tensor([2, 3, 4],"float32"))
    match:
      - api: [nn.SimpleRNN.__call__, nn.GRU.__call__, nn.LSTM.__call__]
        device: cpu
        stage: backward
        symptom: error
        error: shall not be nullptr
  - id: rnn-reverse-gradient-with-lengths
    severity: critical
    description: With sequence_length and an initial state, the reverse direction of SimpleRNN, GRU and LSTM gets wrong gradients.
    example: paddle.nn.GRU(2, 3, direction="bidirect")(Tensor([3, 4, 2],"float64"), Tensor([2, 3, 3],"float64"), Tensor([3],"int64"))
    match:
      - api: [nn.SimpleRNN.__call__, nn.GRU.__call__, nn.LSTM.__call__]
        device: cpu
        mode: accuracy
        stage: compare backward
        pattern: none
        symptom: value
        config: bidirect.*"int64"
  - id: rnn-without-bias
    severity: critical
    description: With bias_ih_attr=False and bias_hh_attr=False, which the cells take, LSTM dies with SIGSEGV.
    example: paddle.nn.LSTM(4, 5, bias_ih_attr=False, bias_hh_attr=False)(Tensor([2, 3, 4],"float32"))
    match:
      - api: [nn.SimpleRNN.__call__, nn.GRU.__call__, nn.LSTM.__call__]
        device: cpu
        category: paddle_crash
        stage: dygraph forward
        config: bias_\w+_attr=False
  - id: rnnt-loss-label-unchecked
    severity: lowest
    description: A label beyond the classes is taken instead of raising.
    example: paddle.nn.functional.rnnt_loss(Tensor([2, 5, 4, 6],"float32"), Tensor([2, 3],"int32"), Tensor([2],"int32"), Tensor([2],"int32"))
    settings: {values: invalid}
    match:
      - api: nn.functional.rnnt_loss
        device: cpu
        category: [paddle_unchecked, paddle_crash, timeout]
        profile: invalid_*
  - id: roi-align-small-region-gradient
    severity: critical
    description: With aligned=True, backward widens a region below one pixel to one pixel and forward does not, so the gradient is not that of the output.
    example: paddle.vision.ops.roi_align(Tensor([1, 1, 4, 4],"float64"), Tensor([12, 4],"float64",stop_gradient=True), Tensor([1],"int32"), 2)
    match:
      - api: vision.ops.roi_align
        device: cpu
        mode: accuracy
        category: paddle_accuracy
        stage: compare backward
        pattern: none
        symptom: value
        error: gradient of x
  - id: roi-count-unchecked
    severity: lowest
    description: A boxes_num that adds up to more than the boxes is taken instead of raising.
    example: paddle.vision.ops.roi_pool(Tensor([2, 3, 9, 7],"float32"), Tensor([5, 4],"float32",stop_gradient=True), Tensor([2],"int32"), 2)
    settings: {values: invalid}
    match:
      - api: [vision.ops.roi_align, vision.ops.roi_pool]
        device: cpu
        category: [paddle_unchecked, paddle_crash, timeout]
        profile: invalid_*
  - id: roll-dim-alias
    severity: medium
    description: The documented alias dim raises.
    example: paddle.roll(Tensor([3, 4],"float32"), 1, dim=[0])
    match:
      - api: [roll, Tensor.roll]
        device: cpu
        stage: dygraph forward
        symptom: error
        error: too many arguments
        config: dim=
  - id: round-integers-decimals
    severity: critical
    description: 'Negative decimals are ignored for integers: 13 stays 13; 10 is right.'
    example: paddle.round(Tensor([9],"int64"), -9)
    match:
      - api: [round, Tensor.round, Tensor.round_]
        dtype: int*
        device: cpu
        mode: accuracy
        category: paddle_accuracy
  - id: rprop-ignores-group-rate
    severity: critical
    description: Rprop ignores a group's learning_rate.
    example: 'paddle.optimizer.Rprop(0.1, parameters=[{"params": [Tensor([5],"float32")], "learning_rate": 0.5}])'
    match:
      - api: optimizer.Rprop.step
        device: cpu
        mode: accuracy
        stage: compare forward
        symptom: value
        config: '"learning_rate"'
  - id: rprop-scheduler
    severity: medium
    description: Rprop raises on the scheduler that its docstring allows.
    example: paddle.optimizer.Rprop(paddle.optimizer.lr.StepDecay(0.1, 3), parameters=[Tensor([4, 5],"float32")])
    match:
      - api: optimizer.Rprop.step
        device: cpu
        stage: dygraph forward
        symptom: error
        error: TypeError
        config: \.lr\.
  - id: sample-neighbors-default-size
    severity: critical
    description: The default sample_size of -1 is used as a length and aborts the process; right is every neighbour.
    example: paddle.geometric.sample_neighbors(Tensor([20],"int64"), Tensor([7],"int64"), Tensor([4],"int64"))
    match:
      - api: [geometric.sample_neighbors, incubate.graph_sample_neighbors, geometric.weighted_sample_neighbors]
        device: cpu
        category: paddle_crash
        profile: ordinary
        config: ^(?!.*\), (sample_size=)?\d+[,)])
  - id: scatter-extra-updates-gradient
    severity: critical
    description: Rows of updates beyond the length of index get an uninitialised gradient instead of 0.
    example: paddle.scatter(Tensor([5, 2],"float32"), Tensor([2],"int64"), Tensor([4, 2],"float32"))
    match:
      - api: [scatter*, Tensor.scatter*]
        device: cpu
        mode: accuracy
        stage: compare backward
        error: gradient of updates
  - id: scatter-nd-empty-index
    severity: medium
    description: An empty index raises a broadcast error instead of leaving the tensor as it is.
    example: paddle.scatter_nd_add(Tensor([4, 5, 2],"float32"), Tensor([0, 2],"int64"), Tensor([0, 2],"float32"))
    match:
      - api: [scatter_nd, Tensor.scatter_nd, scatter_nd_add, Tensor.scatter_nd_add]
        device: cpu
        stage: dygraph forward
        symptom: error
        error: Broadcast dimension mismatch
        config: Tensor\(\[[^\]]*\b0\b
  - id: scheduler-last-epoch
    severity: critical
    description: CosineAnnealingDecay and LinearLR compute each rate from the last, so starting at a last_epoch gives wrong rates.
    example: paddle.optimizer.lr.CosineAnnealingDecay(0.5, 10, last_epoch=4)
    match:
      - api: [optimizer.lr.CosineAnnealingDecay.step, optimizer.lr.LinearLR.step]
        device: cpu
        mode: accuracy
        stage: compare forward
        symptom: value
        config: last_epoch=\d
  - id: searchsorted-minus-inf
    severity: lowest
    description: searchsorted and bucketize place -inf at the end of the sequence instead of at 0, so isin does not find it.
    example: paddle.bucketize(Tensor([8],"float32"), Tensor([3],"float32"))
    settings: {values: all}
    match:
      - api: [searchsorted, bucketize, Tensor.bucketize]
        device: cpu
        mode: accuracy
        stage: compare forward
        profile: [inf, same_inf, minus_inf_rows]
      - api: [isin, Tensor.isin]
        device: cpu
        mode: accuracy
        category: paddle_edge
        stage: compare
        profile: same_inf
  - id: second-order-complex-abs
    severity: medium
    description: The second derivative of a complex abs raises a cast error.
    example: paddle.abs(Tensor([3],"complex128"))
    settings: {order: 2}
    match:
      - api: [abs, Tensor.abs, sgn, Tensor.sgn]
        device: cpu
        mode: accuracy
        order: 2
        error: not supported when casting
  - id: second-order-complex-wrong
    severity: critical
    description: The second derivatives of complex functions disagree with finite differences of the first.
    example: paddle.sin(Tensor([3],"complex128"))
    settings: {order: 2}
    match:
      - api: [sin, Tensor.sin, cos, Tensor.cos, tanh, Tensor.tanh, acos, Tensor.acos, log, Tensor.log, square, Tensor.square, pow, Tensor.pow, multiply, Tensor.multiply, divide, Tensor.divide, vecdot, matmul, Tensor.matmul]
        dtype: complex*
        device: cpu
        mode: accuracy
        order: 2
        stage: compare
        symptom: value
  - id: second-order-concat-frozen-input
    severity: medium
    description: The second derivative of concat raises when only one operand wants a gradient.
    example: paddle.concat([Tensor([2],"float32"), Tensor([2],"float32")])
    settings: {order: 2}
    match:
      - api: [concat, stack, hstack, vstack, dstack, row_stack, column_stack]
        device: cpu
        mode: accuracy
        order: 2
        error: empty GradSlotMeta
  - id: second-order-dot-shape
    severity: critical
    description: The second derivative of a product of two vectors gives the shape [1] to a 0-D gradient.
    example: paddle.matmul(Tensor([3],"float32"), Tensor([3],"float32"))
    settings: {order: 2}
    match:
      - api: [matmul, Tensor.matmul, Tensor.__matmul__]
        device: cpu
        mode: accuracy
        order: 2
        stage: compare
        symptom: shape
  - id: second-order-in-place-lost
    severity: critical
    description: The copy of x that an in-place function saves is outside the graph, so its second derivative is silently 0.
    example: paddle.Tensor.sin_(Tensor([3],"float32"))
    settings: {order: 2}
    match:
      - api: [Tensor.sin_, Tensor.cos_, Tensor.multiply_, sin_, cos_, multiply_, nn.functional.elu_, nn.functional.silu]
        device: cpu
        mode: accuracy
        order: 2
        stage: compare
        symptom: missing
      - api: [pow_, Tensor.pow_, hypot_, Tensor.hypot_]
        device: cpu
        order: 2
        error: DX can not be nullptr
  - id: second-order-matmul-vector
    severity: medium
    description: The second derivative of a vector times a batch of matrices raises.
    example: paddle.matmul(Tensor([3],"float64"), Tensor([2, 3, 4],"float64"))
    settings: {order: 2}
    match:
      - api: [matmul, Tensor.matmul, Tensor.__matmul__]
        device: cpu
        mode: accuracy
        order: 2
        error: K_lhs
  - id: second-order-pad-value
    severity: critical
    description: The second derivative of pad fills the border with value instead of 0.
    example: paddle.nn.functional.pad(Tensor([1, 1, 2],"float32"), [1,1], value=0.5)
    settings: {order: 2}
    match:
      - api: nn.functional.pad
        device: cpu
        mode: accuracy
        order: 2
        stage: compare
        symptom: value
        config: value=
  - id: second-order-prim-dropout-crash
    severity: critical
    description: Under eager prim, a second backward pass through dropout or group_norm dies with SIGSEGV unless the main output also gets a gradient.
    example: paddle.nn.functional.dropout(Tensor([8],"float32"), 0.5)
    settings: {mode: cinn_vs_dygraph, order: 2}
    flaky: true
    match:
      - api: [nn.functional.dropout, incubate.nn.functional.fused_dropout_add]
        device: cpu
        mode: cinn_vs_dygraph
        order: 2
        category: paddle_crash
      - api: nn.functional.group_norm
        device: cpu
        mode: cinn_vs_dygraph
        order: 2
        category: paddle_crash
  - id: second-order-prim-masked-select
    severity: medium
    description: Under prim, the second derivative of masked_select raises.
    example: paddle.masked_select(Tensor([3, 4],"float32"), Tensor([3, 4],"bool"))
    settings: {mode: cinn_vs_dygraph, order: 2}
    match:
      - api: [masked_select, Tensor.masked_select, pdist]
        device: cpu
        mode: cinn_vs_dygraph
        order: 2
        error: should be no greater than
  - id: second-order-prim-maximum
    severity: critical
    description: Under eager prim, the derivative of the gradient of maximum by the upstream gradient is wrong.
    example: paddle.maximum(Tensor([3],"float32"), Tensor([3],"float32"))
    settings: {mode: cinn_vs_dygraph, order: 2}
    match:
      - api: [maximum, Tensor.maximum]
        device: cpu
        mode: cinn_vs_dygraph
        order: 2
        stage: compare
        symptom: value
  - id: second-order-prim-norm-statistics
    severity: critical
    description: Under prim, the second derivatives of layer_norm and instance_norm are grossly wrong.
    example: paddle.nn.functional.layer_norm(Tensor([2, 3],"float32"), [3])
    settings: {mode: cinn_vs_dygraph, order: 2}
    match:
      - api: [nn.functional.layer_norm, nn.functional.instance_norm]
        device: cpu
        mode: cinn_vs_dygraph
        order: 2
        stage: compare
        symptom: value
  - id: second-order-prim-prod
    severity: critical
    description: Under prim, the second derivative of prod over several axes is mostly 0 or wrong.
    example: paddle.prod(Tensor([2, 2, 2],"float32"), [0,1])
    settings: {mode: cinn_vs_dygraph, order: 2}
    match:
      - api: [prod, Tensor.prod]
        device: cpu
        mode: cinn_vs_dygraph
        order: 2
        stage: compare
        symptom: value
  - id: second-order-prim-slogdet-shape
    severity: medium
    description: A static graph gives the result of slogdet the shape of its input, so paddle.grad raises.
    example: paddle.linalg.slogdet(Tensor([3, 3],"float32"))
    settings: {mode: cinn_vs_dygraph, order: 2}
    match:
      - api: linalg.slogdet
        device: cpu
        mode: cinn_vs_dygraph
        order: 2
        error: shape of grad_output
  - id: second-order-scale-activation
    severity: critical
    description: The activation that scale applies silently has no second derivative.
    example: paddle.scale(Tensor([3],"float32"), 0.5, act="tanh")
    settings: {order: 2}
    match:
      - api: [scale, Tensor.scale]
        device: cpu
        mode: accuracy
        order: 2
        stage: compare
        symptom: missing
        config: act=
  - id: second-order-view-crash
    severity: critical
    description: With a constant upstream gradient, backward through the gradient of a view crashes.
    example: paddle.transpose(Tensor([2, 3],"float32"), [1,0])
    settings: {order: 2}
    match:
      - api: [transpose, Tensor.transpose, Tensor.T, Tensor.mT, t, Tensor.t, permute, Tensor.permute, moveaxis, Tensor.moveaxis, matrix_transpose, Tensor.matrix_transpose, squeeze, Tensor.squeeze, unsqueeze, Tensor.unsqueeze, atleast_2d, atleast_3d]
        device: cpu
        mode: accuracy
        order: 2
        category: paddle_crash
        pattern: [input, frozen]
  - id: segment-pool-empty
    severity: critical
    description: Empty data kills the process; right is an empty result.
    example: paddle.geometric.segment_sum(Tensor([0, 3],"float32"), Tensor([0],"int64"))
    match:
      - api: [geometric.segment_*, incubate.segment_*]
        device: cpu
        category: paddle_crash
        config: Tensor\(\[0
  - id: send-recv-no-edges-shape
    severity: critical
    description: With no edges and an out_size, the result loses its feature axes.
    example: paddle.geometric.send_u_recv(Tensor([4, 3],"float64"), Tensor([0],"int32"), Tensor([0],"int32"), "mean", 6)
    match:
      - api: geometric.send_u_recv
        device: cpu
        mode: accuracy
        stage: compare forward
        symptom: shape
        config: Tensor\(\[[^\]]*\b0\b
  - id: send-recv-repeated-edge-gradient
    severity: critical
    description: With max or min, a repeated edge sends the gradient once for each copy, so it is twice what finite differences give.
    example: paddle.geometric.send_u_recv(Tensor([4, 2],"float64"), Tensor([6],"int64"), Tensor([6],"int64"), "min")
    match:
      - api: [geometric.send_u_recv, geometric.send_ue_recv, incubate.graph_send_recv]
        device: cpu
        mode: accuracy
        stage: compare backward
        pattern: none
        config: '"(max|min)"'
  - id: setitem-empty-index-backward
    severity: medium
    description: Backward raises after a write through an empty index tensor.
    example: paddle.Tensor.__setitem__(Tensor([0, 5],"float32"), tuple(Tensor([0],"int32"),), 1.0)
    match:
      - api: Tensor.__setitem__
        device: cpu
        stage: dygraph backward
        symptom: error
        error: p_index is nullptr
  - id: setitem-float64-value-gradient
    severity: critical
    description: In x[index] = value with an index tensor, the gradient of a float64 value is 0 or garbage, because the kernel takes each element to have 4 bytes.
    example: paddle.Tensor.__setitem__(Tensor([4, 5],"float64"), tuple(Ellipsis,Tensor([2],"int64")), Tensor([4, 1],"float64"))
    match:
      - api: Tensor.__setitem__
        device: cpu
        stage: compare backward
        error: gradient of value
        config: '"int(32|64)"'
  - id: sgd-master-weights-not-updated
    severity: critical
    description: On a CPU, SGD with multi_precision never updates its master weights.
    example: paddle.optimizer.SGD(0.1, parameters=[Tensor([4, 5],"bfloat16")], multi_precision=True)
    match:
      - api: optimizer.SGD.step
        device: cpu
        mode: accuracy
        stage: compare forward
        symptom: value
        config: multi_precision=True
  - id: sign-complex-gradient
    severity: critical
    description: The gradient of the complex x / |x| is 0; sgn gives the right one.
    example: paddle.sign(Tensor([7],"complex64"))
    match:
      - api: [sign, Tensor.sign]
        dtype: complex*
        device: cpu
        mode: accuracy
        category: paddle_accuracy
        stage: compare backward
        pattern: none
  - id: silu-gradient-nan
    severity: high
    description: The gradient at -100 is NaN; about 0 is right.
    example: paddle.nn.functional.silu(Tensor([6],"float32"))
    settings: {values: all}
    match:
      - api: [nn.functional.silu, nn.Silu.__call__, nn.SiLU.__call__]
        device: cpu
        category: paddle_edge
        stage: compare backward
        profile: [huge, squares_overflow, near_100, offset]
        symptom: nan
      - api: nn.functional.silu
        device: cpu
        category: paddle_edge
        stage: compare backward
        symptom: nan
        error: dygraph nan[^\n]*there x=-(8[89]|9\d|\d{3})
  - id: sinc-of-nan
    severity: lowest
    description: NaN and the infinities give 1; NaN is right.
    example: paddle.sinc(Tensor([6],"float32"))
    settings: {values: all}
    match:
      - api: [sinc, Tensor.sinc, sinc_, Tensor.sinc_]
        device: cpu
        mode: accuracy
        category: paddle_edge
        stage: compare
        profile: [inf, minus_inf_rows, nan]
      - api: [sinc_, Tensor.sinc_]
        device: cpu
        mode: '*_vs_dygraph'
        stage: compare forward
        profile: [nan, inf, minus_inf_rows]
        symptom: property
  - id: slice-scatter-broadcast-overrun
    severity: critical
    description: slice_scatter does not wrap a negative axis, so it writes a broadcast value past the end of its result and can kill the process.
    example: paddle.slice_scatter(Tensor([2, 8],"float32"), Tensor([2, 1],"float32"), [-1], [1], [6], [2])
    match:
      - api: [slice_scatter, Tensor.slice_scatter]
        device: cpu
        category: paddle_crash
        stage: dygraph forward
        symptom: [overrun, SIGSEGV, SIGABRT]
        severity: critical
        config: \[-1,?\]
  - id: slice-scatter-empty-gradient
    severity: critical
    description: With an empty x, the gradient of value is memory that was never written instead of zeros.
    example: paddle.slice_scatter(Tensor([0, 7],"float64"), Tensor([1, 2],"float64"), [1], [1], [5], [2])
    match:
      - api: [slice_scatter, Tensor.slice_scatter]
        device: cpu
        stage: compare backward
        error: gradient of value
        config: Tensor\(\[[^\]]*\b0\b
  - id: slice-scatter-list-lengths
    severity: lowest
    description: Lists of axes, starts, ends and strides that differ in length are taken, or kill the process.
    example: paddle.slice_scatter(Tensor([3, 9],"float32"), Tensor([3, 3],"float32"), [1], [0], [6], [])
    settings: {invalid: true}
    flaky: true
    match:
      - api: [slice_scatter, Tensor.slice_scatter]
        device: cpu
        category: [paddle_unchecked, paddle_crash]
        profile: ordinary
        severity: lowest
  - id: slogdet-complex-gradient
    severity: critical
    description: The gradient of a complex matrix is wrong in every element; finite differences agree with the reference.
    example: paddle.linalg.slogdet(Tensor([3, 3],"complex128"))
    match:
      - api: [linalg.slogdet, Tensor.slogdet]
        dtype: complex*
        device: cpu
        mode: accuracy
        stage: compare backward
        pattern: none
        symptom: value
  - id: slogdet-overflows
    severity: lowest
    description: The determinant is formed before its logarithm, which gives an infinity where 210.6 is right.
    example: paddle.linalg.slogdet(Tensor([3, 3],"float32"))
    settings: {values: all}
    match:
      - api: [linalg.slogdet, Tensor.slogdet, compat.slogdet]
        device: cpu
        mode: accuracy
        category: paddle_edge
        stage: compare
        profile: [huge, tiny, squares_overflow, squares_underflow]
  - id: slogdet-unused-output
    severity: critical
    description: Backward crashes when only one output is used.
    example: paddle.compat.slogdet(Tensor([2, 2],"float32"))
    match:
      - api: compat.slogdet
        device: cpu
        category: paddle_crash
        stage: backward
        pattern: output
  - id: soft-margin-loss-overflows
    severity: high
    description: exp overflows, so the loss is infinite where 35.6 is right.
    example: paddle.nn.functional.soft_margin_loss(Tensor([3, 7],"float32"), Tensor([3, 7],"float32"))
    settings: {values: all}
    match:
      - api: [nn.functional.soft_margin_loss, nn.SoftMarginLoss.__call__]
        device: cpu
        mode: accuracy
        category: paddle_edge
        stage: compare
        profile: [near_100, huge, offset, squares_overflow]
  - id: softmax-clip
    severity: high
    description: The softmax kernels clip logits at 64 below the largest, so log_softmax of [100, 0, -100] is [0, -64, -64], cross_entropy stops near 64, and NaN is lost.
    example: paddle.nn.functional.log_softmax(Tensor([2, 6],"float32"))
    settings: {values: all}
    match:
      - api: [nn.functional.log_softmax, nn.LogSoftmax.__call__]
        device: cpu
        category: paddle_edge
        stage: compare
        profile: ['*inf*', near_100, huge, squares_overflow]
      - api: [nn.functional.cross_entropy, nn.CrossEntropyLoss.__call__, nn.functional.softmax_with_cross_entropy, nn.functional.npair_loss, nn.functional.adaptive_log_softmax_with_loss, nn.AdaptiveLogSoftmaxWithLoss.__call__]
        device: cpu
        mode: accuracy
        category: paddle_edge
        stage: compare
        profile: [near_100, huge, ties, '*inf*', '*nan*', offset, outside_domain, squares_overflow]
      - api: [nn.functional.softmax, nn.Softmax.__call__, compat.nn.Softmax.__call__, nn.functional.softmax_, Tensor.softmax, softmax, compat.nn.functional.softmax, special.softmax]
        device: cpu
        category: paddle_edge
        stage: compare
        profile: [huge, near_100, squares_overflow]
      - api: [nn.functional.softmax, nn.Softmax.__call__, compat.nn.Softmax.__call__, nn.functional.softmax_, Tensor.softmax, softmax, compat.nn.functional.softmax, special.softmax]
        device: cpu
        category: paddle_edge
        profile: ['*nan*', '*inf*']
        symptom: nan
      - api: [incubate.softmax_mask_fuse, nn.functional.scaled_dot_product_attention, compat.nn.functional.scaled_dot_product_attention, nn.functional.flash_attention.flash_attention, nn.functional.flash_attn_qkvpacked]
        device: cpu
        mode: accuracy
        category: paddle_edge
        stage: compare forward
        profile: ['*nan*', '*inf*']
        symptom: nan
      - api: [nn.functional.scaled_dot_product_attention, compat.nn.functional.scaled_dot_product_attention, nn.functional.flash_attention.flash_attention, nn.functional.flash_attn_qkvpacked]
        device: cpu
        mode: accuracy
        category: paddle_edge
        stage: compare backward
        profile: [huge, offset, near_100, squares_overflow]
        symptom: value
      - api: [nn.functional.cross_entropy, nn.CrossEntropyLoss.__call__]
        device: cpu
        mode: accuracy
        stage: compare forward
        symptom: value
        error: dygraph 6[0-9]\.\d+, torch \d{3}
      - api: [nn.MultiHeadAttention.__call__, nn.Transformer*.__call__]
        device: cpu
        mode: accuracy
        stage: compare backward
        profile: [huge, squares_overflow, offset]
        symptom: value
      - api: compat.nn.MultiheadAttention.__call__
        device: cpu
        mode: accuracy
        stage: compare backward
        profile: [huge, squares_overflow, offset, near_100]
        symptom: value
      - api: nn.MultiHeadAttention.__call__
        device: cpu
        mode: accuracy
        stage: compare forward
        profile: ['*nan*', '*inf*']
        symptom: nan
      - api: [nn.functional.scaled_dot_product_attention, compat.nn.functional.scaled_dot_product_attention, nn.functional.flash_attention.flash_attention, compat.nn.MultiheadAttention.__call__, nn.Softmax2D.__call__]
        device: cpu
        mode: cinn_vs_dygraph
        stage: compare backward
        profile: [huge, squares_overflow]
        symptom: value
      - api: [nn.functional.softmax, compat.nn.MultiheadAttention.__call__]
        device: cpu
        mode: cinn_vs_dygraph
        stage: compare forward
        symptom: value
        error: dygraph 1\.60381\d*e-28
      - api: nn.MultiHeadAttention.__call__
        device: cpu
        mode: cinn_vs_dygraph
        stage: compare forward
        profile: inf
        symptom: nan
        error: torch nan
      - api: [nn.functional.flash_attention.flash_attention, nn.functional.flash_attn_qkvpacked]
        device: cpu
        mode: cinn_vs_dygraph
        stage: compare forward
        profile: ['*nan*', '*inf*']
        symptom: nan
        error: torch nan
      - api: [nn.functional.softmax, nn.functional.log_softmax, nn.LogSoftmax.__call__]
        device: cpu
        mode: inference
        profile: offset
        symptom: value
        error: dygraph (1\.60381\d*e-28|-64\.)
      - api: compat.nn.MultiheadAttention.__call__
        device: cpu
        mode: inference
        symptom: value
        error: dygraph 1\.60381\d*e-28
  - id: softmax-transform-maximum
    severity: high
    description: SoftmaxTransform subtracts the first row's maximum from every row, which gives NaN for logits near 100.
    example: paddle.distribution.SoftmaxTransform().forward(Tensor([4, 2, 3],"float32"))
    settings: {values: all}
    match:
      - api: [distribution.SoftmaxTransform.forward, distribution.SoftmaxTransform.__call__]
        device: cpu
        mode: accuracy
        stage: compare
        profile: [huge, squares_overflow, near_100, minus_inf_rows]
        symptom: nan
  - id: softmax-with-cross-entropy-softmax-gradient
    severity: critical
    description: The gradient that flows into the returned softmax is dropped, and backward crashes if only that output is used.
    example: paddle.nn.functional.softmax_with_cross_entropy(Tensor([3, 4],"float32"), Tensor([3, 1],"int64"), return_softmax=True)
    match:
      - api: nn.functional.softmax_with_cross_entropy
        device: cpu
        mode: accuracy
        stage: compare backward
        pattern: none
        config: return_softmax=True
      - api: nn.functional.softmax_with_cross_entropy
        device: cpu
        category: paddle_crash
        stage: backward
        pattern: output
  - id: softshrink-infinities
    severity: lowest
    description: Infinities become NaN; they should pass through.
    example: paddle.nn.functional.softshrink(Tensor([6],"float32"))
    settings: {values: all}
    match:
      - api: [nn.functional.softshrink, nn.Softshrink.__call__]
        device: cpu
        mode: accuracy
        category: paddle_edge
        stage: compare
        profile: [inf, minus_inf_rows]
  - id: solve-frozen-right-side
    severity: critical
    description: Backward crashes when the right-hand side is frozen.
    example: paddle.linalg.solve(Tensor([2, 2],"float32"), Tensor([2],"float32"))
    match:
      - api: [linalg.solve, Tensor.solve]
        device: cpu
        category: paddle_crash
        stage: backward
        pattern: [input, frozen]
      - api: [distribution.MultivariateNormal.kl_divergence, distribution.kl_divergence]
        device: cpu
        category: paddle_crash
        stage: dygraph backward
        pattern: [input, frozen]
        config: MultivariateNormal
      - api: [distribution.MultivariateNormal.kl_divergence, distribution.kl_divergence]
        device: cpu
        mode: '*_vs_dygraph'
        category: paddle_crash
        stage: static backward
        pattern: input
        symptom: SIGSEGV
        config: MultivariateNormal
  - id: sparse-batched-csr-gradient
    severity: critical
    description: The gradient of a batched CSR tensor ignores the batch offset, so it is misplaced or uninitialised.
    example: paddle.sparse.multiply(Tensor([2, 4, 5],"float32"), Tensor([2, 4, 5],"float32"))
    match:
      - api: [sparse.add, sparse.multiply, sparse.divide]
        device: cpu
        stage: compare backward
        config: \(Tensor\(\[\d+, \d+, \d+\]
  - id: sparse-conv-frozen-weight
    severity: critical
    description: Backward crashes when the weight is frozen.
    example: paddle.sparse.nn.functional.conv2d(Tensor([1, 3, 4, 1],"float32"), Tensor([3, 3, 1, 1],"float32"))
    match:
      - api: sparse.nn.functional.*conv?d
        device: cpu
        category: paddle_crash
        stage: backward
        pattern: [input, frozen]
  - id: sparse-conv-padding
    severity: critical
    description: 'SAME padding, padding for each side and ceil_mode are ignored or misread: shape [1, 3, 3, 2] where [1, 5, 5, 2] is right.'
    example: paddle.sparse.nn.functional.conv2d(Tensor([1, 5, 5, 2],"float32",stop_gradient=True), Tensor([3, 3, 2, 2],"float32",stop_gradient=True), padding="SAME")
    match:
      - api: ['sparse.nn.functional.conv?d', sparse.nn.functional.max_pool3d]
        device: cpu
        mode: accuracy
        symptom: shape
  - id: sparse-reshape-empty-gradient
    severity: critical
    description: The gradient of an empty input has another shape than the input.
    example: paddle.sparse.reshape(Tensor([0, 6],"float32"), [3,-1])
    match:
      - api: sparse.reshape
        device: cpu
        mode: accuracy
        stage: compare backward
        pattern: none
        symptom: shape
        config: Tensor\(\[[^\]]*\b0\b
  - id: sparse-softmax-empty
    severity: critical
    description: A matrix with no columns dies with SIGSEGV.
    example: paddle.sparse.nn.functional.softmax(Tensor([4, 0],"float32"))
    match:
      - api: sparse.nn.functional.softmax
        device: cpu
        category: paddle_crash
        stage: dygraph forward
        config: Tensor\(\[[^\]]*\b0\b
  - id: sparse-subtract-gradient
    severity: critical
    description: 'Backward writes the whole upstream gradient into the smaller gradient of y: wrong values, and a heap overflow that can crash or hang.'
    example: paddle.sparse.subtract(Tensor([9, 8],"float32"), Tensor([9, 8],"float32"))
    flaky: true
    match:
      - api: sparse.subtract
        device: cpu
        category: [paddle_accuracy, paddle_crash]
        stage: backward
  - id: sparse-sum-csr-rows
    severity: critical
    description: 'Row sums of a CSR tensor are wrong: backward gives every row the last row''s gradient, and a batch overruns its buffers.'
    example: paddle.sparse.sum(Tensor([3, 4],"float32"), -1, keepdim=True)
    flaky: true
    match:
      - api: sparse.sum
        device: cpu
        stage: [compare, dygraph]
        config: -1, .*keepdim=True
  - id: sparse-sum-int32-dtype
    severity: critical
    description: The sum of int32 says that it is int64, as documented, but its values are int32.
    example: paddle.sparse.sum(Tensor([4, 5],"int32"), 0)
    match:
      - api: sparse.sum
        dtype: [int32, bool]
        device: cpu
        mode: accuracy
        symptom: dtype
  - id: sparse-sum-several-axes
    severity: critical
    description: 'Only the first of several axes is summed: shape [4, 2] where [2] is right.'
    example: paddle.sparse.sum(Tensor([3, 4, 2],"float32"), list[0,1,])
    match:
      - api: sparse.sum
        device: cpu
        mode: accuracy
        symptom: shape
        config: list\[|tuple\(
  - id: spectral-norm-gradient
    severity: critical
    description: SpectralNorm's gradient disagrees with finite differences, also after 300 iterations.
    example: paddle.nn.SpectralNorm([4,5])(Tensor([4, 5],"float32"))
    match:
      - api: nn.SpectralNorm.__call__
        device: cpu
        mode: accuracy
        stage: compare backward
        pattern: none
        symptom: value
  - id: split-negative-count
    severity: lowest
    description: A negative number of pieces kills the process instead of raising.
    example: paddle.split(Tensor([8],"float32"), -9)
    settings: {invalid: true}
    match:
      - api: [split, Tensor.split, chunk, Tensor.chunk]
        device: cpu
        category: [paddle_unchecked, paddle_crash]
        profile: ordinary
        severity: lowest
  - id: sqrt-of-inf
    severity: lowest
    description: The float32 vector loop gives NaN for sqrt(inf), and so for hypot(inf, 1) and the gradients of asinh and acosh at 1e30.
    example: paddle.sqrt(Tensor([16],"float32"))
    settings: {values: all}
    match:
      - api: [sqrt, Tensor.sqrt, Tensor.sqrt_]
        device: cpu
        mode: accuracy
        category: paddle_edge
        stage: compare
        profile: ['*inf*', huge]
        symptom: nan
      - api: sparse.sqrt
        device: cpu
        mode: accuracy
        stage: compare forward
        profile: inf
      - api: [asinh, Tensor.asinh, asinh_, Tensor.asinh_, acosh, Tensor.acosh, acosh_, Tensor.acosh_]
        device: cpu
        mode: accuracy
        category: paddle_edge
        stage: compare backward
        profile: [huge, squares_overflow]
      - api: sparse.asinh
        device: cpu
        mode: accuracy
        stage: compare backward
        profile: [huge, squares_overflow]
        symptom: nan
      - api: [hypot, Tensor.hypot, hypot_, Tensor.hypot_]
        device: cpu
        mode: accuracy
        category: paddle_edge
        stage: compare
        profile: '*inf*'
      - api: [linalg.norm, Tensor.norm, norm]
        device: cpu
        mode: cinn_vs_dygraph
        stage: compare forward
        profile: '*inf*'
        symptom: nan
      - api: [optimizer.Adagrad.step, optimizer.RMSProp.step, optimizer.NAdam.step, optimizer.RAdam.step]
        device: cpu
        mode: accuracy
        stage: compare forward
        profile: huge
        symptom: nan
      - api: [pdist, nn.functional.pdist]
        device: cpu
        mode: cinn_vs_dygraph
        stage: compare forward
        profile: inf
        symptom: nan
        error: static nan
      - api: nn.functional.normalize
        device: cpu
        mode: cinn_vs_dygraph
        stage: compare forward
        profile: huge
        symptom: nan
        error: static nan
      - api: [sqrt, Tensor.sqrt, Tensor.sqrt_, 'hypot*', 'Tensor.hypot*']
        device: cpu
        mode: inference
        profile: '*inf*'
        symptom: nan
        error: inference inf, dygraph nan
      - api: [sqrt, Tensor.sqrt]
        device: cpu
        mode: inference
        profile: huge
        symptom: nan
        error: dygraph nan
  - id: static-0d-inner
    severity: medium
    description: In static mode inner raises IndexError for a 0-D operand, which dygraph takes.
    example: paddle.inner(Tensor([],"float32"), Tensor([2, 3],"float32"))
    settings: {mode: static_vs_dygraph}
    match:
      - api: [inner, Tensor.inner]
        device: cpu
        mode: ['*_vs_dygraph', inference]
        symptom: error
        error: IndexError
        config: Tensor\(\[\],
  - id: static-assign-output-first-call
    severity: high
    description: In static mode, assign writes into the caller's output tensor only in the first calls of a function, and later leaves it unchanged.
    example: paddle.assign(Tensor([3, 2],"float64"), Tensor([3, 2],"float64"))
    settings: {mode: static_vs_dygraph, values: all}
    match:
      - api: assign
        device: cpu
        mode: '*_vs_dygraph'
        category: paddle_edge
        stage: compare forward
        error: output after the call
  - id: static-assign-output-gradient
    severity: critical
    description: With `output` given, static mode gives x no gradient; dygraph passes it on.
    example: paddle.assign(Tensor([6],"float32"), Tensor([6],"float32"))
    settings: {mode: static_vs_dygraph}
    match:
      - api: assign
        device: cpu
        mode: '*_vs_dygraph'
        symptom: missing
        config: \((x=)?Tensor
      - api: [msort, Tensor.msort]
        device: cpu
        mode: '*_vs_dygraph'
        stage: compare backward
        pattern: none
        symptom: missing
        config: out=
  - id: static-categorical-sample-count
    severity: medium
    description: Categorical.sample() with no shape passes a float count, which static mode rejects.
    example: paddle.distribution.Categorical(Tensor([3, 5],"float32")).sample()
    settings: {mode: static_vs_dygraph}
    match:
      - api: distribution.Categorical.sample
        device: cpu
        mode: ['*_vs_dygraph', inference]
        symptom: error
        error: must be int, but got numpy.float64
  - id: static-complex-scalar-widens
    severity: critical
    description: A Python complex number gives complex128 in static mode, and complex64 in dygraph.
    example: paddle.Tensor.__mul__(Tensor([4],"float32"), complex(0.0,3.0))
    settings: {mode: static_vs_dygraph}
    match:
      - api: [Tensor.__add__, Tensor.__radd__, Tensor.__sub__, Tensor.__rsub__, Tensor.__mul__, Tensor.__rmul__, Tensor.__truediv__, to_tensor]
        device: cpu
        mode: ['*_vs_dygraph', inference]
        symptom: dtype
        config: complex\(
  - id: static-divide-by-zero
    severity: medium
    description: In static mode a division by the number 0 raises ZeroDivisionError, as in kl_div of an empty batch; dygraph gives an infinity or NaN.
    example: paddle.Tensor.__truediv__(Tensor([3],"float32",stop_gradient=True), 0)
    settings: {mode: static_vs_dygraph}
    match:
      - api: [Tensor.__truediv__, nn.functional.kl_div]
        device: cpu
        mode: ['*_vs_dygraph', inference]
        stage: [static forward, inference forward]
        symptom: error
        error: ZeroDivisionError
  - id: static-drops-magic-number
    severity: lowest
    description: to_static takes a result of shape [1] that equals 1.77113e27 for "no value" and drops it; in float16 that number is inf.
    example: paddle.reshape(Tensor([],"float16"), [1])
    settings: {mode: static_vs_dygraph, values: all}
    match:
      - api: [reshape, Tensor.reshape, atleast_1d, Tensor.atleast_1d]
        dtype: float16
        device: cpu
        mode: '*_vs_dygraph'
        stage: static forward
        profile: [inf, same_inf]
        symptom: error
        error: tensors where the function returns
  - id: static-empty-result-keeps-unknown-size
    severity: medium
    description: In static mode, a size that the graph does not know stays -1 when the result is empty, as in topk, upsample and expand_as, so reading it raises.
    example: paddle.topk(Tensor([0, 6],"float32"), 2)
    settings: {mode: static_vs_dygraph}
    match:
      - api: [topk, Tensor.topk, nn.functional.upsample, nn.functional.interpolate]
        device: cpu
        mode: ['*_vs_dygraph', inference]
        stage: [static forward, inference forward]
        symptom: error
        error: negative dimensions
        config: Tensor\(\[[^\]]*\b0\b
      - api: nn.functional.embedding_renorm_
        device: cpu
        mode: ['*_vs_dygraph', inference]
        stage: [static forward, inference forward]
        symptom: error
        error: meta data must be valid
        config: Tensor\(\[[^\]]*\b0\b
  - id: static-gather-empty-index
    severity: critical
    description: 'In static mode, gather puts the indexed axis first if x or the index is empty: the shape is [0, 3] instead of [2, 0], and trapezoid raises.'
    example: paddle.gather(Tensor([2, 3],"float32"), Tensor([0],"int64"), 1)
    settings: {mode: static_vs_dygraph}
    match:
      - api: [gather, Tensor.gather]
        device: cpu
        mode: ['*_vs_dygraph', inference]
        stage: compare forward
        symptom: shape
        config: Tensor\(\[0\],"int
      - api: [index_select, Tensor.index_select]
        device: cpu
        mode: ['*_vs_dygraph', inference]
        stage: compare forward
        symptom: shape
        config: Tensor\(\[[^\]]*\b0\b
      - api: [gather, Tensor.gather, index_select, Tensor.index_select]
        device: cpu
        mode: ['*_vs_dygraph', inference]
        symptom: error
        error: holds no memory
        config: Tensor\(\[[^\]]*\b0\b
      - api: [trapezoid, Tensor.trapezoid, cumulative_trapezoid, Tensor.cumulative_trapezoid]
        device: cpu
        mode: ['*_vs_dygraph', inference]
        stage: [static forward, inference forward]
        symptom: error
        culprit: [none, unoptimised predictor]
        error: holds no memory|Broadcast dimension mismatch|std::exception
        config: Tensor\(\[[^\]]*\b0\b
  - id: static-getitem-mixed-indices
    severity: medium
    description: In static mode, index tensors of different dtypes, or an Ellipsis beside a mask, raise; dygraph takes them.
    example: paddle.Tensor.__getitem__(Tensor([4, 5, 6],"float32"), tuple(Tensor([3],"int64"),Ellipsis,Tensor([6],"bool")))
    settings: {mode: static_vs_dygraph}
    match:
      - api: Tensor.__getitem__
        device: cpu
        mode: ['*_vs_dygraph', inference]
        category: paddle_error
        error: but got ellipsis|must have the same data type
  - id: static-gradient-of-real-is-complex
    severity: critical
    description: In static mode the gradient of a real input is complex where the result is complex, as in matmul and eig.
    example: paddle.matmul(Tensor([2, 3],"complex64"), Tensor([3, 2],"float32"))
    settings: {mode: static_vs_dygraph}
    match:
      - api: [matmul, Tensor.matmul, Tensor.__matmul__]
        dtype: complex*
        device: cpu
        mode: '*_vs_dygraph'
        stage: compare backward
        pattern: none
        symptom: dtype
      - api: [linalg.eig, Tensor.eig]
        device: cpu
        mode: '*_vs_dygraph'
        stage: compare backward
        pattern: none
        symptom: dtype
  - id: static-householder-product-complex
    severity: critical
    description: In static mode householder_product leaves out the conjugate, so a complex result is wrong.
    example: paddle.linalg.householder_product(Tensor([4, 3],"complex128",stop_gradient=True), Tensor([2],"complex128",stop_gradient=True))
    settings: {mode: static_vs_dygraph}
    match:
      - api: [linalg.householder_product, Tensor.householder_product]
        dtype: complex*
        device: cpu
        mode: ['*_vs_dygraph', inference]
        stage: compare forward
        symptom: value
  - id: static-integer-input-dtype
    severity: medium
    description: In static mode log1p and exp of integers keep the integer dtype in the graph, so what follows raises, as in logaddexp.
    example: paddle.logaddexp(Tensor([3],"int64"), Tensor([3],"int64"))
    settings: {mode: static_vs_dygraph}
    match:
      - api: [logaddexp, Tensor.logaddexp, nn.functional.log_sigmoid]
        device: cpu
        mode: ['*_vs_dygraph', inference]
        symptom: error
        error: type of data we are trying|Check data type error
        config: '"int'
  - id: static-interpolate-float64-scale
    severity: medium
    description: A float64 Tensor scale_factor works in dygraph but raises in static mode.
    example: paddle.nn.functional.interpolate(Tensor([1, 2, 4, 4],"float32"), scale_factor=Tensor([2],"float64"))
    settings: {mode: static_vs_dygraph}
    match:
      - api: [nn.functional.interpolate, nn.functional.upsample]
        device: cpu
        mode: ['*_vs_dygraph', inference]
        error: does not match the type of data
  - id: static-istft-complex128
    severity: medium
    description: In static mode the result of overlap_add is declared float32 for a float64 input, so what follows raises, as in istft of complex128.
    example: paddle.signal.istft(Tensor([5, 4],"complex128"), 8)
    settings: {mode: static_vs_dygraph}
    match:
      - api: [signal.istft, Tensor.istft]
        dtype: complex128
        device: cpu
        mode: ['*_vs_dygraph', inference]
        error: does not match the type of data|should be equal to expr
  - id: static-jacobian-empty-x
    severity: medium
    description: In static mode jacobian takes a single x for a list and reads x[0], which raises for an empty x.
    example: paddle.autograd.jacobian(Tensor([3],"float64"), Tensor([0],"float64"))
    settings: {mode: static_vs_dygraph}
    match:
      - api: autograd.jacobian
        device: cpu
        mode: ['*_vs_dygraph', inference]
        stage: [static forward, inference forward]
        symptom: error
        error: slice_item 0 at dim 0
        config: Tensor\(\[[^\]]*\b0\b
  - id: static-matrix-exp-backward
    severity: medium
    description: In static mode the backward pass of matrix_exp raises, because a value of its loop is not found.
    example: paddle.linalg.matrix_exp(Tensor([2, 2],"float32"))
    settings: {mode: cinn_vs_dygraph}
    match:
      - api: linalg.matrix_exp
        device: cpu
        mode: '*_vs_dygraph'
        stage: static backward
        symptom: error
        error: variable middle_\d+ should exist
  - id: static-pinv-empty
    severity: medium
    description: With hermitian=True, pinv returns early for an empty matrix only in dygraph, and raises in static mode.
    example: paddle.linalg.pinv(Tensor([0, 0],"float64"), hermitian=True)
    settings: {mode: static_vs_dygraph}
    match:
      - api: [linalg.pinv, Tensor.pinv]
        device: cpu
        mode: ['*_vs_dygraph', inference]
        stage: [static forward, inference forward]
        symptom: error
        error: Cannot perform reduction along an axis
        config: Tensor\(\[[^\]]*\b0\b
  - id: static-rejects-own-tensors
    severity: medium
    description: The type checks of histogram_bin_edges, and of out in the bitwise functions, do not know graph values, so static mode rejects valid calls.
    example: paddle.histogram_bin_edges(Tensor([9],"float32"), 4)
    settings: {mode: static_vs_dygraph}
    match:
      - api: [histogram_bin_edges, Tensor.histogram_bin_edges]
        device: cpu
        mode: ['*_vs_dygraph', inference]
        error: pir.Value
      - api: [bitwise_not, Tensor.bitwise_not, bitwise_not_, Tensor.bitwise_not_, bitwise_and, Tensor.bitwise_and, bitwise_and_, Tensor.bitwise_and_, bitwise_or, Tensor.bitwise_or, bitwise_or_, Tensor.bitwise_or_, bitwise_xor, Tensor.bitwise_xor, bitwise_xor_, Tensor.bitwise_xor_, Tensor.bitwise_*]
        device: cpu
        mode: ['*_vs_dygraph', inference]
        error: type of 'out'
  - id: static-rnn-wrapper
    severity: medium
    description: Under to_static, the loop of RNN and BiRNN raises in backward, or earlier on the way to CINN.
    example: paddle.nn.RNN(paddle.nn.GRUCell(4, 5))(Tensor([2, 3, 4],"float32"))
    settings: {mode: static_vs_dygraph}
    match:
      - api: [nn.RNN.__call__, nn.BiRNN.__call__, nn.LSTM.__call__]
        device: cpu
        mode: '*_vs_dygraph'
        stage: static
        symptom: error
        error: Data of ShapeOrData is not a vector|Only support DenseTensorType
  - id: static-scalar-in-float32
    severity: low
    description: Static mode rounds Python numbers to float32, so a float64 result has seven digits and the integer 16777217 becomes 16777216.
    example: paddle.Tensor.__mul__(Tensor([4],"float64"), 0.37)
    settings: {mode: static_vs_dygraph}
    match:
      - api: [Tensor.__add__, Tensor.__radd__, Tensor.__sub__, Tensor.__rsub__, Tensor.__mul__, Tensor.__rmul__, Tensor.__truediv__, rad2deg, Tensor.rad2deg, deg2rad, Tensor.deg2rad, full_like, sinc, Tensor.sinc, sinc_, Tensor.sinc_, to_tensor, fft.*fftfreq, audio.functional.*]
        dtype: float64
        device: cpu
        mode: ['*_vs_dygraph', inference]
        symptom: [value, float32-scalar]
        severity: [low, lowest]
      - api: [Tensor.__add__, Tensor.__radd__, Tensor.__sub__]
        dtype: int64
        device: cpu
        mode: ['*_vs_dygraph', inference]
        stage: compare forward
        config: \d{8}
      - api: audio.functional.get_window
        device: cpu
        mode: ['*_vs_dygraph', inference]
        stage: compare forward
        severity: low
      - api: [nan_to_num, Tensor.nan_to_num, nan_to_num_, Tensor.nan_to_num_]
        dtype: float64
        device: cpu
        mode: ['*_vs_dygraph', inference]
        symptom: inf
      - api: nn.functional.kl_div
        dtype: float64
        device: cpu
        mode: ['*_vs_dygraph', inference]
        symptom: value
        severity: low
        config: batchmean
      - api: [nn.functional.margin_ranking_loss, nn.MarginRankingLoss.__call__, nn.functional.triplet_margin_loss, nn.TripletMarginLoss.__call__, nn.functional.triplet_margin_with_distance_loss, nn.TripletMarginWithDistanceLoss.__call__]
        device: cpu
        mode: ['*_vs_dygraph', inference]
        symptom: float32-scalar
      - api: [quantile, Tensor.quantile, nanquantile, Tensor.nanquantile]
        dtype: float64
        device: cpu
        mode: ['*_vs_dygraph', inference]
        profile: ordinary
        symptom: [value, float32-scalar]
        severity: low
      - api: [distribution.Cauchy.cdf, distribution.ChainTransform.*, distribution.Gumbel.*, distribution.Independent.log_prob, distribution.LKJCholesky.log_prob, distribution.Laplace.variance, distribution.LogNormal.*, distribution.MultivariateNormal.*, distribution.Normal.*, distribution.TanhTransform.*, distribution.TransformedDistribution.log_prob, nn.functional.*alpha_dropout, nn.functional.dropout, nn.Dropout.__call__, nn.functional.group_norm, nn.GroupNorm.__call__, nn.functional.scaled_dot_product_attention, multigammaln, Tensor.multigammaln, multigammaln_, Tensor.multigammaln_, as_tensor, asarray, compat.nn.MultiheadAttention.__call__, nn.MultiHeadAttention.__call__, nn.Transformer*.__call__, nn.KLDivLoss.__call__, nn.MultiLabelMarginLoss.__call__]
        dtype: float64
        device: cpu
        mode: ['*_vs_dygraph', inference]
        stage: compare
        pattern: none
        symptom: [value, float32-scalar]
        severity: low
      - api: full
        device: cpu
        mode: ['*_vs_dygraph', inference]
        stage: compare forward
        severity: low
        config: \d{16}
      - api: ['nn.functional.dropout?d', nn.functional.multi_label_margin_loss, nn.functional.scaled_dot_product_attention, compat.nn.functional.scaled_dot_product_attention, nn.functional.flash_attention.flash_attention, nn.functional.flash_attn_qkvpacked]
        dtype: float64
        device: cpu
        mode: ['*_vs_dygraph', inference]
        stage: compare
        pattern: none
        symptom: [value, float32-scalar]
        severity: low
      - api: [distribution.Bernoulli.*, distribution.Binomial.log_prob, distribution.kl_divergence]
        dtype: float64
        device: cpu
        mode: '*_vs_dygraph'
        stage: compare
        profile: certain
        config: \.(Bernoulli|Binomial)\(
      - api: [distribution.ContinuousBernoulli.*, distribution.kl_divergence]
        dtype: float64
        device: cpu
        mode: '*_vs_dygraph'
        stage: compare
        profile: near_half
        symptom: value
        error: off by \S+e-(0[89]|1\d)
        config: ContinuousBernoulli
      - api: nn.functional.cosine_embedding_loss
        dtype: float64
        device: cpu
        mode: '*_vs_dygraph'
        stage: compare backward
        profile: [zero_rows, tiny, squares_underflow]
        symptom: value
      - api: ['distribution.Bernoulli.*', distribution.Binomial.log_prob, distribution.kl_divergence]
        device: cpu
        mode: inference
        stage: compare forward
        dtype: float64
        profile: certain
        culprit: unoptimised predictor
  - id: static-send-ue-recv-unknown-size
    severity: medium
    description: In static mode send_ue_recv raises when y must be broadcast, because its own reshape hides the number of edges.
    example: paddle.geometric.send_ue_recv(Tensor([4, 2, 3],"float32"), Tensor([7, 1],"float32"), Tensor([7],"int32"), Tensor([7],"int32"))
    settings: {mode: static_vs_dygraph}
    match:
      - api: geometric.send_ue_recv
        device: cpu
        mode: ['*_vs_dygraph', inference]
        symptom: error
        error: but we get -1
  - id: static-setitem-gradient
    severity: critical
    description: In static mode the places overwritten by a number keep their gradient instead of getting 0.
    example: paddle.Tensor.__setitem__(Tensor([3],"float32"), 1, 2.0)
    settings: {mode: static_vs_dygraph}
    match:
      - api: Tensor.__setitem__
        device: cpu
        mode: '*_vs_dygraph'
        stage: compare backward
        pattern: none
        error: gradient of x
  - id: static-silu-in-place-gradient
    severity: critical
    description: In static mode an in-place operator, such as silu with inplace=True, overwrites the input that its gradient needs.
    example: paddle.nn.functional.silu(Tensor([4],"float32"), True)
    settings: {mode: static_vs_dygraph}
    match:
      - api: [nn.functional.silu, nn.Silu.__call__, nn.SiLU.__call__]
        device: cpu
        mode: '*_vs_dygraph'
        stage: compare backward
        pattern: none
        symptom: value
        config: 'True'
      - api: _C_ops.multiply_
        device: cpu
        mode: '*_vs_dygraph'
        stage: compare backward
        pattern: none
        symptom: value
  - id: static-split-negative-tensor-axis
    severity: medium
    description: In static mode a negative axis given as a tensor raises or gives wrong pieces, though it is documented.
    example: paddle.chunk(Tensor([3, 4, 5],"float32"), 2, Tensor([],"int32"))
    settings: {mode: static_vs_dygraph}
    match:
      - api: [split, Tensor.split, chunk, Tensor.chunk]
        device: cpu
        mode: ['*_vs_dygraph', inference]
        category: [paddle_accuracy, paddle_error]
        config: (axis=|, )Tensor\(\[1?\],"int\d+"\),? ?\)$
  - id: static-stft-vector-shape
    severity: critical
    description: stft squeezes its result for a vector in place, so in static mode it raises or keeps a batch axis of size 1.
    example: paddle.signal.stft(Tensor([20],"float32"), 8)
    settings: {mode: static_vs_dygraph}
    match:
      - api: [signal.stft, Tensor.stft]
        device: cpu
        mode: ['*_vs_dygraph', inference]
        stage: compare forward
        symptom: shape
  - id: static-stft-window
    severity: medium
    description: stft and istft with a window, and some kinds of get_window, call len on a tensor, which raises in static mode.
    example: paddle.signal.stft(Tensor([20],"float32"), 8, window=Tensor([8],"float32"))
    settings: {mode: static_vs_dygraph}
    match:
      - api: [signal.stft, signal.istft, Tensor.stft, Tensor.istft, audio.functional.get_window]
        device: cpu
        mode: ['*_vs_dygraph', inference]
        error: has no len
  - id: static-svd-gradient-nan
    severity: high
    description: In static mode the gradient of the singular values is NaN where two are equal, as for the identity, or where their squares overflow; dygraph is right.
    example: paddle.linalg.matrix_norm(Tensor([2, 3, 4],"float32"), "nuc", [0,1])
    settings: {mode: static_vs_dygraph, values: all}
    match:
      - api: [linalg.matrix_norm, linalg.norm, norm, Tensor.norm, linalg.cond, Tensor.cond]
        device: cpu
        mode: '*_vs_dygraph'
        stage: compare backward
        profile: [zero_rows, huge, squares_overflow, tiny, squares_underflow]
        symptom: nan
        error: static nan
        config: cond\(|matrix_norm\(|\[-?\d,-?\d,?\]
  - id: static-unique-empty-axis
    severity: critical
    description: In static mode, unique and unique_consecutive along an axis of an empty tensor kill the process.
    example: paddle.unique(Tensor([7, 0],"int64"), axis=0)
    settings: {mode: static_vs_dygraph}
    match:
      - api: [unique, Tensor.unique, compat.unique, unique_consecutive, Tensor.unique_consecutive]
        device: cpu
        mode: '*_vs_dygraph'
        category: paddle_crash
        stage: static
        config: Tensor\(\[[^\]]*\b0\b
      - api: [unique, Tensor.unique, compat.unique, unique_consecutive, Tensor.unique_consecutive]
        device: cpu
        mode: inference
        category: paddle_crash
        stage: inference forward
        culprit: [unoptimised predictor, none]
        config: Tensor\(\[[^\]]*\b0\b
  - id: static-unique-inverse-dtype
    severity: medium
    description: In static mode the inverse indices of unique are declared float32 but hold int64, so an operator that reads them raises.
    example: u = paddle.unique(Tensor([5],"float32",stop_gradient=True), return_inverse=True, return_counts=True, sorted=False); return paddle.cast(u[1], "float32")
    settings: {mode: static_vs_dygraph}
    match:
      - api: [cast, Tensor.cast, cast_, Tensor.cast_, Tensor.astype]
        device: cpu
        mode: '*_vs_dygraph'
        stage: static forward
        symptom: error
        error: type of data we are trying
        config: unique\(
  - id: strided-in-place-comparison
    severity: medium
    description: The in-place comparisons and logical functions raise on a tensor that is not contiguous.
    example: paddle.Tensor.equal_(Tensor([5],"int32",is_contiguous=False,strides=[2]), Tensor([5],"int32"))
    match:
      - api: ['*equal_', '*less_than_', '*less_', '*greater_than_', '*logical_*_']
        device: cpu
        stage: dygraph forward
        symptom: error
        error: type of data \(bool\)
        config: is_contiguous=False
  - id: strided-shape-tensor
    severity: critical
    description: A shape tensor that is not contiguous is read as if it were, so the result has another shape or the call raises.
    example: paddle.zeros(Tensor([2],"int64",is_contiguous=False,strides=[2]))
    match:
      - api: [zeros, ones, full, empty]
        device: cpu
        stage: compare forward
        symptom: shape
        config: is_contiguous=False
      - api: [broadcast_to, Tensor.broadcast_to, expand, Tensor.expand]
        device: cpu
        stage: dygraph forward
        symptom: error
        error: non-singleton dimension
        config: is_contiguous=False
  - id: subm-conv-dilation
    severity: critical
    description: A submanifold convolution replaces the padding by one that ignores the dilation, so the result has the shape [1, 3, 3, 2] where [1, 5, 5, 2] is right.
    example: paddle.sparse.nn.functional.subm_conv2d(Tensor([1, 5, 5, 2],"float32",stop_gradient=True), Tensor([3, 3, 2, 2],"float32",stop_gradient=True), padding=2, dilation=2)
    match:
      - api: sparse.nn.functional.subm_conv?d
        device: cpu
        mode: accuracy
        symptom: shape
  - id: subm-conv-wrong-channels
    severity: lowest
    description: A weight with the wrong number of input channels is not refused, and memory is overrun; right is an error.
    example: paddle.sparse.nn.functional.subm_conv2d(Tensor([1, 4, 4, 1],"float32"), Tensor([1, 3, 3, 2],"float32"))
    settings: {invalid: true}
    flaky: true
    match:
      - api: sparse.nn.functional.subm_conv?d
        device: cpu
        category: paddle_crash
        pattern: none
  - id: subscript-tensor-unchecked
    severity: lowest
    description: x[index] reads or writes outside x, or dies, for an index that is out of range or into an axis of size 0, as in masked_scatter_ with an empty value.
    example: paddle.Tensor.__getitem__(Tensor([4, 5],"float32"), Tensor([3],"int64"))
    settings: {values: invalid}
    match:
      - api: [Tensor.__getitem__, Tensor.__setitem__]
        device: cpu
        category: [paddle_unchecked, paddle_crash, timeout]
        profile: invalid_*
      - api: Tensor.__getitem__
        device: cpu
        category: [paddle_unchecked, paddle_crash]
        profile: ordinary
        symptom: overrun
        severity: lowest
      - api: Tensor.__getitem__
        device: cpu
        category: [paddle_crash, timeout]
        config: ^[^,]*Tensor\(\[0,
      - api: [masked_scatter_, Tensor.masked_scatter_]
        device: cpu
        category: paddle_crash
        stage: dygraph forward
        config: Tensor\(\[[^\]]*\b0\b
  - id: sum-empty-ignores-dtype
    severity: critical
    description: The sum of an empty tensor ignores the dtype that it is asked for, and so does nansum.
    example: paddle.sum(Tensor([0],"float32",stop_gradient=True), dtype="float64")
    match:
      - api: [nansum, Tensor.nansum, sum, Tensor.sum]
        device: cpu
        mode: accuracy
        stage: compare forward
        symptom: dtype
        config: Tensor\(\[[^\]]*\b0\b
  - id: svd-complex-batch-backward
    severity: medium
    description: Backward raises a broadcast error on a batch of complex matrices.
    example: paddle.linalg.svd(Tensor([2, 4, 4],"complex64"))
    match:
      - api: linalg.svd
        dtype: complex*
        device: cpu
        stage: dygraph backward
        error: Broadcast dimension mismatch
  - id: svd-complex-gradient
    severity: critical
    description: The gradient of a complex matrix through U and VH is wrong.
    example: paddle.linalg.svd(Tensor([3, 7],"complex128"))
    match:
      - api: linalg.svd
        dtype: complex*
        device: cpu
        mode: accuracy
        stage: compare backward
        pattern: none
        symptom: value
  - id: svd-empty-full-matrices
    severity: critical
    description: For a matrix with no rows, full_matrices=True returns a V that was never written instead of an orthogonal one.
    example: paddle.linalg.svd(Tensor([0, 3],"float64"), full_matrices=True)
    match:
      - api: linalg.svd
        device: cpu
        stage: compare forward
        symptom: [nan, value, property, unwritten]
        config: Tensor\(\[[^\]]*\b0\b
  - id: svdvals-batch-of-one-backward
    severity: medium
    description: Backward raises a shape error on a batch of one matrix.
    example: paddle.linalg.svdvals(Tensor([1, 4, 3],"float32"))
    match:
      - api: linalg.svdvals
        device: cpu
        stage: dygraph backward
        error: dimension of Input
  - id: svdvals-batch-shape
    severity: critical
    description: Several batch axes are flattened into one, and backward then raises.
    example: paddle.linalg.svdvals(Tensor([3, 2, 3, 3],"float64"))
    match:
      - api: linalg.svdvals
        device: cpu
        symptom: [shape, error]
        config: Tensor\(\[\d+, \d+, \d+, \d
  - id: swish-gradient-huge
    severity: lowest
    description: For a large positive x, such as 1e8 in float32, the gradient of swish and swiglu, and under prim that of silu, is 0 instead of 1.
    example: paddle.nn.functional.swish(Tensor([6],"float64"))
    settings: {values: all}
    match:
      - api: [nn.functional.swish, nn.Swish.__call__]
        device: cpu
        mode: accuracy
        category: paddle_edge
        stage: compare backward
        profile: [huge, squares_overflow]
      - api: [incubate.nn.functional.swiglu, nn.functional.swiglu]
        device: cpu
        mode: accuracy
        category: paddle_edge
        stage: compare backward
        profile: [huge, squares_overflow]
      - api: [nn.functional.swish, nn.Swish.__call__, nn.functional.silu, nn.Silu.__call__]
        device: cpu
        mode: cinn_vs_dygraph
        stage: compare backward
        profile: [huge, squares_overflow]
        symptom: value
  - id: symbolic-shape-divide-by-zero
    severity: critical
    description: Symbolic shape inference dies with SIGFPE when it divides by zero for an empty tensor, as in var, std and split.
    example: paddle.var(Tensor([0, 5],"float32"), 1)
    settings: {mode: cinn_vs_dygraph}
    match:
      - api: [std, Tensor.std, var, Tensor.var, nn.functional.multi_margin_loss]
        device: cpu
        mode: cinn_vs_dygraph
        category: paddle_crash
        stage: static
        config: Tensor\(\[[^\]]*\b0\b
      - api: compat.split
        device: cpu
        mode: cinn_vs_dygraph
        category: paddle_crash
        stage: static
        config: Tensor\(\[[^\]]*\b0\b
  - id: symbolic-shape-empty-of-no-sizes
    severity: medium
    description: Symbolic shape inference raises when the shape of paddle.empty is a tensor with no entries, which stands for a 0-D result.
    example: paddle.empty(Tensor([0],"int64"))
    settings: {mode: cinn_vs_dygraph}
    match:
      - api: empty
        device: cpu
        mode: cinn_vs_dygraph
        stage: static forward
        symptom: error
        error: data of input dim_expr shape is null
        config: Tensor\(\[[^\]]*\b0\b
  - id: symbolic-shape-gather-tensor-axis
    severity: medium
    description: CINN's symbolic shape inference raises for gather when its axis is a tensor, as the docstring allows.
    example: paddle.gather(Tensor([4, 5],"float32"), Tensor([6],"int32"), Tensor([1],"int64"))
    settings: {mode: cinn_vs_dygraph}
    match:
      - api: [gather, Tensor.gather]
        device: cpu
        mode: cinn_vs_dygraph
        stage: static forward
        symptom: error
        error: wrong index for variant
  - id: symbolic-shape-graph-sampling
    severity: medium
    description: Symbolic shape inference raises, so the call cannot be compiled for CINN.
    example: paddle.geometric.reindex_graph(Tensor([3],"int64"), Tensor([7],"int64"), Tensor([3],"int32"))
    settings: {mode: cinn_vs_dygraph}
    match:
      - api: [geometric.reindex_*, geometric.*sample_neighbors, incubate.graph_reindex, incubate.graph_sample_neighbors, incubate.graph_khop_sampler]
        device: cpu
        mode: cinn_vs_dygraph
        category: paddle_error
        error: Shape of ShapeOrData is not a vector
  - id: symbolic-shape-reshape-zero
    severity: medium
    description: Symbolic shape inference reads every 0 in the shape of a reshape as "keep this size", so it raises where an empty tensor is flattened, as in cummax and take.
    example: paddle.flatten(Tensor([2, 0],"int64"))
    settings: {mode: cinn_vs_dygraph}
    match:
      - api: [flatten, Tensor.flatten, cummax, Tensor.cummax, cummin, Tensor.cummin, take, Tensor.take]
        device: cpu
        mode: cinn_vs_dygraph
        stage: static forward
        symptom: error
        error: size of data should be the same as value
        config: Tensor\(\[[^\]]*\b0\b
      - api: [logcumsumexp, Tensor.logcumsumexp, pdist, nn.functional.flash_attn_qkvpacked]
        device: cpu
        mode: cinn_vs_dygraph
        stage: static forward
        symptom: error
        error: The value \(0\) should be equal to expr
        config: Tensor\(\[[^\]]*\b0\b
  - id: symbolic-shape-segment-pool
    severity: medium
    description: Symbolic shape inference raises on an output that is not computed, as in segment pooling other than the mean and in lu_unpack without all of its outputs.
    example: paddle.geometric.segment_sum(Tensor([3, 3],"float32"), Tensor([3],"int32"))
    settings: {mode: cinn_vs_dygraph}
    match:
      - api: [geometric.segment_*, incubate.segment_*]
        device: cpu
        mode: cinn_vs_dygraph
        category: paddle_error
        error: Fail to GetShapeOrDataForValue
      - api: [linalg.lu_unpack, Tensor.lu_unpack]
        device: cpu
        mode: cinn_vs_dygraph
        stage: static forward
        symptom: error
        error: Fail to GetShapeOrDataForValue
  - id: symbolic-shape-solve-vector
    severity: medium
    description: Symbolic shape inference raises when y is a vector, so the call cannot be compiled for CINN.
    example: paddle.linalg.solve(Tensor([2, 2],"float64"), Tensor([2],"float64"))
    settings: {mode: cinn_vs_dygraph}
    match:
      - api: [linalg.solve, Tensor.solve]
        device: cpu
        mode: cinn_vs_dygraph
        category: paddle_error
        error: cannot create std::vector larger than max_size
  - id: take-raise-mode-unchecked
    severity: lowest
    description: With mode="raise", an index below -size is taken instead of raising.
    example: paddle.take(Tensor([3, 5],"float32"), Tensor([4],"int64"))
    settings: {values: invalid}
    match:
      - api: [take, Tensor.take]
        device: cpu
        category: [paddle_unchecked, paddle_crash, timeout]
        profile: invalid_*
  - id: thresholded-relu-minus-inf
    severity: lowest
    description: -inf becomes NaN; value is right.
    example: paddle.nn.functional.thresholded_relu(Tensor([6],"float32"))
    settings: {values: all}
    match:
      - api: [nn.functional.thresholded_relu, nn.ThresholdedReLU.__call__, nn.functional.thresholded_relu_]
        device: cpu
        mode: accuracy
        category: paddle_edge
        stage: compare
        profile: [inf, minus_inf_rows]
  - id: tolist-bfloat16
    severity: critical
    description: tolist gives the bits of bfloat16 numbers as integers.
    example: paddle.tolist(Tensor([3],"bfloat16"))
    match:
      - api: [tolist, Tensor.tolist]
        dtype: bfloat16
        device: cpu
        mode: accuracy
        stage: compare forward
        symptom: dtype
  - id: triangular-solve-frozen-right-side
    severity: critical
    description: With y frozen, the gradient of x is computed from memory that was never written.
    example: paddle.linalg.triangular_solve(Tensor([4, 4],"float32"), Tensor([4, 3],"float32"))
    match:
      - api: linalg.triangular_solve
        device: cpu
        stage: compare backward
        pattern: [input, frozen]
      - api: distribution.MultivariateNormal.*
        device: cpu
        stage: compare backward
        symptom: [nan, unwritten]
        error: gradient of (other.)?(precision_matrix|covariance_matrix|scale_tril)
  - id: triangular-solve-unit-gradient
    severity: critical
    description: With a lower unit triangle, the diagonal and the one above it get a gradient, though they are never read.
    example: paddle.linalg.triangular_solve(Tensor([3, 3],"float64"), Tensor([3, 2],"float64"), False, False, True)
    match:
      - api: linalg.triangular_solve
        device: cpu
        mode: accuracy
        stage: compare backward
        pattern: none
        config: unitriangular=True|\w+, \w+, True
  - id: triplet-layer-ignores-distance
    severity: critical
    description: TripletMarginWithDistanceLoss ignores its distance_function.
    example: paddle.nn.TripletMarginWithDistanceLoss(paddle.nn.PairwiseDistance(1.0))(Tensor([6, 4],"float32"), Tensor([6, 4],"float32"), Tensor([6, 4],"float32"))
    match:
      - api: nn.TripletMarginWithDistanceLoss.__call__
        device: cpu
        mode: accuracy
        stage: compare
        pattern: none
        symptom: value
        config: Loss\((distance_function=)?paddle
  - id: uniform-excludes-low
    severity: lowest
    description: Uniform gives low the density 0, though the docstring has a <= x < b.
    example: paddle.distribution.Uniform(Tensor([3],"float32"), Tensor([3],"float32")).probs(Tensor([3],"float32"))
    settings: {values: all}
    match:
      - api: [distribution.Uniform.log_prob, distribution.Uniform.prob, distribution.Uniform.probs]
        device: cpu
        mode: accuracy
        stage: compare forward
        profile: at_low
  - id: unique-axis-unchecked
    severity: lowest
    description: An axis below -rank kills the process instead of raising.
    example: paddle.unique_consecutive(Tensor([8],"int64"), axis=-2)
    settings: {invalid: true}
    flaky: true
    match:
      - api: [unique, Tensor.unique, unique_consecutive, Tensor.unique_consecutive]
        device: cpu
        category: [paddle_unchecked, paddle_crash]
        profile: ordinary
        severity: lowest
  - id: unique-consecutive-empty-slices
    severity: critical
    description: Equal slices with no elements are not merged, and the inverse and the counts are empty instead of having an entry for each slice.
    example: paddle.unique_consecutive(Tensor([0, 8],"int64"), True, True, 1)
    match:
      - api: [unique_consecutive, Tensor.unique_consecutive]
        device: cpu
        mode: accuracy
        stage: compare forward
        symptom: shape
        config: Tensor\(\[[^\]]*\b0\b
  - id: unique-empty-shape
    severity: critical
    description: An empty input keeps its shape; right is the flattened [0].
    example: paddle.unique(Tensor([0, 2],"float64"))
    match:
      - api: [unique, Tensor.unique, compat.unique]
        device: cpu
        symptom: shape
        config: Tensor\(\[(\d+, )*0[,\]]
  - id: unique-with-nan
    severity: lowest
    description: With NaN, counts are 0, indices are 0 or uninitialised, and some items are not merged; each NaN should count once.
    example: paddle.unique(Tensor([9],"float32"), return_counts=True)
    settings: {values: all}
    match:
      - api: [unique, Tensor.unique, unique_consecutive, Tensor.unique_consecutive, compat.unique]
        device: cpu
        stage: compare forward
        profile: [nan, same_nan]
  - id: unstack-unused-output
    severity: critical
    description: Backward crashes when an output is not used.
    example: paddle.unstack(Tensor([2, 3],"float32"))
    match:
      - api: [unstack, Tensor.unstack]
        device: cpu
        category: paddle_crash
        stage: backward
        pattern: output
  - id: view-write-loses-gradient
    severity: critical
    description: What is added in place to a view reaches its base, but gets no gradient through the base.
    example: x = Tensor([4],"float32",stop_gradient=True); c = x * 2.0; v = c[1:3]; v.add_(Tensor([2],"float32")); return c
    match:
      - api: Tensor.add_
        device: cpu
        mode: accuracy
        stage: compare backward
        pattern: none
        symptom: missing
        config: = \w+\[.*\.add_\(
  - id: warm-restarts-reload
    severity: critical
    description: The state_dict of CosineAnnealingWarmRestarts lacks T_cur and T_i, so the schedule starts again after a reload.
    example: paddle.optimizer.lr.CosineAnnealingWarmRestarts(0.5, 6)
    match:
      - api: optimizer.*.step
        device: cpu
        mode: accuracy
        stage: compare forward
        symptom: value
        error: after a reload
        config: CosineAnnealingWarmRestarts
  - id: where-python-int
    severity: medium
    description: A Python int is taken as an int64 tensor, so where(mask, x, 0) raises for a float32 or int32 x.
    example: paddle.where(Tensor([4, 5],"bool"), Tensor([4, 5],"float32"), 0)
    match:
      - api: [where*, Tensor.where*]
        device: cpu
        category: paddle_error
        error: Type promotion only support
  - id: yolo-loss-frozen-input
    severity: critical
    description: The backward pass of yolo_loss crashes when x is frozen.
    example: paddle.vision.ops.yolo_loss(Tensor([1, 7, 2, 2],"float32"), Tensor([1, 1, 4],"float32"), Tensor([1, 1],"int32"), [8,12], [0], 2, 0.7, 32)
    match:
      - api: vision.ops.yolo_loss
        device: cpu
        category: paddle_crash
        stage: backward
        pattern: [input, frozen]
  - id: yolo-loss-shared-cell-gradient
    severity: critical
    description: When two true boxes match the same anchor and cell, the loss counts both but the gradient only the last.
    example: paddle.vision.ops.yolo_loss(Tensor([1, 7, 1, 1],"float64"), Tensor([1, 3, 4],"float64",stop_gradient=True), Tensor([1, 3],"int32"), [8,12], [0], 2, 0.7, 32)
    match:
      - api: vision.ops.yolo_loss
        device: cpu
        mode: accuracy
        stage: compare backward
        pattern: none
        symptom: value
  - id: zero-norm-gradient
    severity: critical
    description: The count of non-zero elements over several axes gets a gradient of 1 wherever the upstream gradient is 1 or more; 0 is right.
    example: paddle.linalg.vector_norm(Tensor([2, 3, 4],"float32"), 0, [0,2])
    match:
      - api: linalg.vector_norm
        device: cpu
        mode: accuracy
        stage: compare backward
        pattern: none
        config: (p=|\), )0(\.0)?[,)]
  - id: add-n-mixed-ranks
    severity: critical
    reportable: false
    description: The gradient of a 0-D term beside a term of shape [1] has the other shape.
    example: paddle.add_n(list[Tensor([],"float32"),Tensor([1],"float32"),])
    match:
      - api: [add_n, Tensor.add_n]
        device: cpu
        mode: accuracy
        category: paddle_accuracy
        stage: compare backward
        pattern: none
        symptom: shape
  - id: argmax-skips-nan
    severity: lowest
    reportable: false
    description: argmax and argmin skip a NaN that is not first, unlike in torch; no docstring says what they should give.
    example: paddle.argmin(Tensor([7],"float32"))
    settings: {values: all}
    match:
      - api: [argmax, Tensor.argmax, argmin, Tensor.argmin, compat.max, compat.min]
        device: cpu
        mode: accuracy
        stage: compare forward
        profile: ['*nan*', same_inf]
      - api: [compat.max, compat.min]
        device: cpu
        mode: accuracy
        stage: compare backward
        profile: [nan, same_nan]
  - id: assign-list-no-gradient
    severity: critical
    reportable: false
    description: Tensors in a list are copied through numpy and get no gradient.
    example: paddle.assign(list[Tensor([],"float64"),Tensor([],"float64"),])
    match:
      - api: assign
        device: cpu
        mode: accuracy
        category: paddle_accuracy
        symptom: missing
        config: assign\((x=)?(list\[|\[|tuple\()
      - api: assign
        device: cpu
        mode: ['*_vs_dygraph', inference]
        symptom: error
        error: non-scalar variable
  - id: attention-boolean-mask-finite
    severity: lowest
    reportable: false
    description: A boolean mask adds -1e9 instead of -inf, so with huge scores a hidden key is seen.
    example: paddle.nn.MultiHeadAttention(4, 2)(Tensor([2, 3, 4],"float32"), Tensor([2, 4, 4],"float32"), Tensor([2, 4, 4],"float32"), Tensor([2, 1, 3, 4],"bool"))
    settings: {values: all}
    match:
      - api: [nn.MultiHeadAttention.__call__, nn.Transformer*.__call__]
        device: cpu
        mode: accuracy
        stage: compare forward
        profile: [huge, squares_overflow, offset]
        symptom: value
        config: '"bool"'
  - id: avg-pool-empty-input
    severity: critical
    reportable: false
    description: With an empty input and exclusive=False, a window of padding gives NaN instead of 0.
    example: paddle.nn.functional.avg_pool1d(Tensor([1, 2, 0],"float32"), 2, 1, 1, exclusive=False)
    match:
      - api: nn.functional.avg_pool?d
        device: cpu
        mode: accuracy
        symptom: nan
        config: \b0[,\]].*"float
  - id: batch-norm-infinite-weight
    severity: lowest
    reportable: false
    description: Dygraph folds the mean into the bias, so an infinite weight gives NaN where the formula, prim and oneDNN give an infinity.
    example: paddle.nn.functional.batch_norm(Tensor([3, 4, 5],"float32"), Tensor([4],"float32"), Tensor([4],"float32"), Tensor([4],"float32"), Tensor([4],"float32"), training=True, data_format="NCL")
    settings: {mode: cinn_vs_dygraph, values: all}
    match:
      - api: [nn.functional.batch_norm, nn.BatchNorm*.__call__]
        device: cpu
        mode: cinn_vs_dygraph
        stage: compare forward
        profile: [inf_in_others, same_inf]
        symptom: nan
        error: static -?inf, dygraph nan
      - api: nn.functional.batch_norm
        device: cpu
        mode: inference
        profile: [inf_in_others, same_inf]
        symptom: nan
        culprit: oneDNN kernel
        error: inference -?inf, dygraph nan
  - id: bce-logarithm-floor
    severity: high
    reportable: false
    description: Each logarithm is floored at -100, as in torch, so a loss of 100 stands where the formula gives inf.
    example: paddle.nn.functional.binary_cross_entropy(Tensor([30],"float32"), Tensor([30],"float32",stop_gradient=True), reduction="none")
    settings: {values: all}
    match:
      - api: [nn.functional.binary_cross_entropy, nn.BCELoss.__call__]
        device: cpu
        mode: accuracy
        stage: compare forward
        profile: saturated
  - id: cinn-gaussian-nll-loss
    severity: medium
    reportable: false
    description: On the way to CINN, a rewriting pass reads freed memory in gaussian_nll_loss, and may raise an operand error. A script shows it only under MALLOC_PERTURB_.
    example: paddle.nn.functional.gaussian_nll_loss(Tensor([3],"float32"), Tensor([3],"float32"), Tensor([3],"float32",stop_gradient=True))
    settings: {mode: cinn_vs_dygraph}
    match:
      - api: [nn.functional.gaussian_nll_loss, nn.GaussianNLLLoss.__call__]
        device: cpu
        mode: cinn_vs_dygraph
        stage: static forward
        symptom: error
        error: op operand index
  - id: class-center-sample-label-unchecked
    severity: lowest
    reportable: false
    description: A label beyond the classes is taken instead of raising.
    example: paddle.nn.functional.class_center_sample(Tensor([7],"int64"), 30, 5)
    settings: {values: invalid}
    match:
      - api: nn.functional.class_center_sample
        device: cpu
        category: [paddle_unchecked, paddle_crash, timeout]
        profile: invalid_*
  - id: complex-expm1-log1p-tiny
    severity: lowest
    reportable: false
    description: 'For tiny complex x the real part is lost: 0; that of x is right.'
    example: paddle.expm1(Tensor([6],"complex128"))
    settings: {values: all}
    match:
      - api: [expm1, Tensor.expm1, expm1_, log1p, Tensor.log1p, log1p_, Tensor.log1p_]
        dtype: complex*
        device: cpu
        mode: accuracy
        category: paddle_edge
        stage: compare
        profile: [tiny, squares_underflow]
      - api: [sparse.expm1, sparse.log1p]
        dtype: complex*
        device: cpu
        mode: accuracy
        stage: compare forward
        profile: [tiny, squares_underflow]
  - id: conv-bn-folds-infinite-weight
    severity: lowest
    reportable: false
    description: conv2d_bn_onednn_fuse_pass multiplies the filter by the weight of batch norm, so an infinite weight gives NaN in place of an infinity.
    example: y = paddle.nn.functional.conv2d(Tensor([2, 8, 4, 4],"float32"), Tensor([48, 8, 1, 1],"float32")); paddle.nn.functional.batch_norm(y, Tensor([48],"float32"), Tensor([48],"float32"), Tensor([48],"float32"), Tensor([48],"float32"))
    settings: {mode: inference, values: all}
    match:
      # The pass is not named as the culprit, since without it batch-norm-infinite-weight shows.
      - api: nn.functional.batch_norm
        device: cpu
        mode: inference
        profile: [inf_in_others, same_inf]
        symptom: nan
        culprit: oneDNN kernel
        error: inference nan, dygraph -?inf.*only beside the calls before it
        config: conv2d
  - id: conv-empty-kernel-gradient
    severity: critical
    reportable: false
    description: With an empty kernel, the gradient of x is uninitialised memory instead of zeros.
    example: paddle.nn.functional.conv2d(Tensor([2, 3, 9, 9],"float32"), Tensor([4, 3, 0, 3],"float32"))
    flaky: true
    match:
      - api: nn.functional.conv?d
        device: cpu
        stage: compare backward
        error: gradient of x
        config: \b0[,\]].*"float
  - id: conv-transpose-output-padding-dilation
    severity: medium
    reportable: false
    description: An output_padding that is below the dilation, but not below the stride, raises.
    example: paddle.nn.functional.conv2d_transpose(Tensor([1, 1, 3, 3],"float32"), Tensor([1, 1, 2, 2],"float32"), dilation=2, output_padding=1)
    match:
      - api: nn.functional.conv?d_transpose
        device: cpu
        stage: dygraph forward
        symptom: error
        error: are mismatching|are inconsistent
        config: output_padding
  - id: cross-entropy-default-ignore-index
    severity: high
    reportable: false
    description: With the default ignore_index, labels of -100 still count in the mean, unlike in torch; the docstring says that a negative value ignores no label.
    example: paddle.nn.functional.cross_entropy(Tensor([4, 10],"float64",stop_gradient=True), Tensor([4],"int64"))
    match:
      - api: [nn.functional.cross_entropy, nn.CrossEntropyLoss.__call__]
        device: cpu
        mode: accuracy
        stage: compare
        profile: ignored_labels
  - id: eig-tiny-matrix
    severity: lowest
    reportable: false
    description: The eigenvectors of a tiny real matrix lose their imaginary parts.
    example: paddle.linalg.eig(Tensor([6, 6],"float64"))
    settings: {values: all}
    match:
      - api: [linalg.eig, Tensor.eig]
        device: cpu
        mode: accuracy
        category: paddle_edge
        stage: compare
        profile: [tiny, squares_underflow]
  - id: elu-tiny
    severity: lowest
    reportable: false
    description: exp(x) - 1 and log(1 + x) stand for expm1 and log1p, so elu(-1e-30) is 0.
    example: paddle.nn.functional.elu(Tensor([6],"float32"))
    settings: {values: all}
    match:
      - api: [nn.functional.celu, nn.CELU.__call__, nn.functional.elu, nn.ELU.__call__, nn.functional.elu_, nn.functional.selu, nn.SELU.__call__]
        device: cpu
        mode: accuracy
        category: paddle_edge
        stage: compare forward
        profile: [tiny, squares_underflow]
      - api: nn.functional.softplus
        device: cpu
        mode: accuracy
        category: paddle_edge
        stage: compare forward
        profile: offset
      - api: distribution.Exponential.cdf
        device: cpu
        mode: accuracy
        stage: compare forward
        profile: [tiny, squares_underflow]
  - id: empty-tensor-refused
    severity: medium
    reportable: false
    description: An empty tensor is refused with an error, though the result is defined; the docstring promises nothing for it.
    example: paddle.nn.functional.conv2d(Tensor([1, 2, 4, 4],"float32"), Tensor([0, 2, 3, 3],"float32"))
    match:
      - api: ['nn.functional.conv?d', 'conv?d']
        device: cpu
        stage: dygraph forward
        symptom: error
        error: size of filter at axis 0
      - api: [autograd.jacobian, autograd.hessian, nn.functional.flash_attn_qkvpacked, nn.functional.group_norm, nn.functional.interpolate, nn.functional.upsample, nn.functional.local_response_norm, nn.functional.multi_label_margin_loss, nn.functional.prelu, nn.functional.rnnt_loss, histogramdd, Tensor.histogramdd, incubate.graph_khop_sampler, incubate.nn.functional.fused_multi_head_attention, incubate.nn.functional.variable_length_memory_efficient_attention, linalg.householder_product, Tensor.householder_product, linalg.ormqr, Tensor.ormqr, linalg.lu_solve, linalg.matrix_exp, linalg.norm, Tensor.norm, masked_scatter, Tensor.masked_scatter, masked_scatter_, Tensor.masked_scatter_, signal.overlap_add, sparse.sparse_coo_tensor, view_as, Tensor.view_as]
        device: cpu
        stage: dygraph
        symptom: error
        error: .
        config: Tensor\(\[[^\]]*\b0\b
      - api: [audio.functional.create_dct, logspace]
        device: cpu
        stage: dygraph forward
        symptom: error
        error: range of \[0, 0\)|num is 0
      - api: [baddbmm, Tensor.baddbmm, baddbmm_, Tensor.baddbmm_]
        device: cpu
        stage: dygraph forward
        error: not been initialized
        config: Tensor\(\[(\d+, )*0[,\]]
  - id: equal-fractional-number
    severity: critical
    reportable: false
    description: A fractional number is truncated to the integer dtype of x, so 2 equals 2.5.
    example: paddle.equal(Tensor([40],"int32"), 2.5)
    match:
      - api: [equal, Tensor.equal, equal_, Tensor.equal_]
        dtype: int*
        device: cpu
        mode: accuracy
        category: paddle_accuracy
        symptom: value
        config: \d\.\d
  - id: erfinv-outside-domain
    severity: critical
    reportable: false
    description: Outside [-1, 1] the result is an infinity; NaN is right.
    example: paddle.erfinv(Tensor([8],"float32"))
    match:
      - api: [erfinv, Tensor.erfinv, Tensor.erfinv_]
        device: cpu
        mode: accuracy
        symptom: nan
  - id: erfinv-tiny
    severity: lowest
    reportable: false
    description: erfinv(6e-31) is 0; 5.4e-31 is right.
    example: paddle.erfinv(Tensor([],"float32"))
    settings: {values: all}
    match:
      - api: [erfinv, Tensor.erfinv, Tensor.erfinv_]
        device: cpu
        mode: accuracy
        category: paddle_edge
        stage: compare
        profile: [tiny, squares_underflow]
  - id: exp-never-reaches-zero
    severity: high
    reportable: false
    description: In the float32 vector loop, exp of a very negative number is 2.9e-39 instead of 0, which a large factor makes visible in a gradient.
    example: paddle.distribution.Gumbel(Tensor([2, 3],"float32"), Tensor([2, 3],"float32")).cdf(Tensor([4, 2, 3],"float32"))
    settings: {values: all}
    match:
      - api: [distribution.Gumbel.cdf, distribution.Gumbel.prob, distribution.LogNormal.prob, distribution.LogNormal.probs, distribution.Cauchy.prob, distribution.StudentT.prob, distribution.MultivariateNormal.prob]
        device: cpu
        mode: accuracy
        stage: compare backward
        profile: [huge, squares_overflow, tiny, squares_underflow, near_100]
        symptom: value
  - id: extreme-int64-through-float64
    severity: lowest
    reportable: false
    description: copysign, frac and trunc pass int64 through float64, so the largest value becomes the smallest.
    example: paddle.trunc(Tensor([4],"int64"))
    settings: {values: all}
    match:
      - api: [copysign, Tensor.copysign, copysign_, Tensor.copysign_, frac, Tensor.frac, frac_, Tensor.frac_, trunc, Tensor.trunc, trunc_, Tensor.trunc_]
        dtype: int64
        device: cpu
        mode: accuracy
        category: paddle_edge
        stage: compare
        profile: extreme_integers
  - id: flash-attention-grouped-query
    severity: medium
    reportable: false
    description: The CPU fallback raises on grouped-query heads, but the docstring allows neither float32 nor a device without flash attention.
    example: paddle.nn.functional.flash_attn_qkvpacked(Tensor([1, 6, 4, 2, 8],"float32"))
    match:
      - api: [nn.functional.flash_attn_qkvpacked, nn.functional.flash_attention.flash_attention]
        device: cpu
        category: paddle_error
        error: Input\(X\) and Input\(Y\) has error dim
  - id: flash-attention-ignores-scale
    severity: critical
    reportable: false
    description: The CPU fallback ignores softmax_scale, but the docstring lists neither that argument nor float32, and its own dtypes cannot run on a CPU.
    example: paddle.nn.functional.flash_attention.flash_attention(Tensor([1, 6, 2, 8],"float32"), Tensor([1, 6, 2, 8],"float32"), Tensor([1, 6, 2, 8],"float32"), softmax_scale=0.75)
    match:
      - api: nn.functional.flash_attention.flash_attention
        device: cpu
        mode: accuracy
        category: paddle_accuracy
        config: softmax_scale=\d
  - id: fractional-max-pool-rounding
    severity: critical
    reportable: false
    description: Where random_u times the step is whole, float32 rounding starts the last window one short (4 for 5), so the last row is never pooled.
    example: paddle.nn.functional.fractional_max_pool2d(Tensor([1, 3, 7, 7],"float32"), 4, 2, 0.6)
    match:
      - api: nn.functional.fractional_max_pool?d
        device: cpu
        mode: accuracy
        profile: ordinary
        symptom: value
        config: (, |random_u=)0\.6[,)]
  - id: gammainc-in-place-frozen-input
    severity: medium
    reportable: false
    description: The backward pass of gammainc_ and gammaincc_ raises when only x wants a gradient, which Paddle neither implements nor promises.
    example: paddle.gammaincc_(Tensor([5],"float32"), Tensor([5],"float32",stop_gradient=True))
    match:
      - api: [gammainc_, gammaincc_, Tensor.gammainc_, Tensor.gammaincc_]
        device: cpu
        stage: dygraph backward
        symptom: error
        error: MetaTensor is not initialized
  - id: hidden-epsilon
    severity: low
    reportable: false
    description: An epsilon that the docstring does not give costs a float64 result some digits, or stands in a gradient that should be 0.
    example: paddle.audio.functional.hz_to_mel(Tensor([3, 7],"float64"))
    match:
      - api: [nn.functional.cosine_embedding_loss, nn.CosineEmbeddingLoss.__call__, nn.functional.triplet_margin_with_distance_loss, nn.TripletMarginWithDistanceLoss.__call__, audio.functional.hz_to_mel, audio.functional.compute_fbank_matrix, nn.utils.clip_grad_norm_, nn.functional.embedding_renorm_]
        dtype: float64
        device: cpu
        mode: accuracy
        stage: compare
        pattern: none
        symptom: value
        severity: low
      - api: [nn.functional.cosine_embedding_loss, nn.CosineEmbeddingLoss.__call__]
        device: cpu
        mode: accuracy
        stage: compare
        profile: [tiny, squares_underflow]
      - api: [nn.functional.triplet_margin_with_distance_loss, nn.TripletMarginWithDistanceLoss.__call__]
        device: cpu
        mode: accuracy
        stage: compare backward
        profile: same_zeros
        symptom: value
        error: torch -?0\.0 .*input=-?0\.0, positive=-?0\.0, negative=-?0\.0
  - id: histogram-huge-range
    severity: lowest
    reportable: false
    description: A finite range that float32, or the integer dtype, cannot hold is refused, or gives edges of NaN.
    example: paddle.histogram(Tensor([9],"float64"), 4)
    settings: {values: all}
    match:
      - api: [histogram, Tensor.histogram]
        device: cpu
        profile: [huge, extreme_integers, squares_overflow]
        error: range of
      - api: [histogram_bin_edges, Tensor.histogram_bin_edges]
        dtype: float64
        device: cpu
        mode: accuracy
        stage: compare forward
        profile: [huge, squares_overflow]
        symptom: nan
  - id: hsigmoid-loss-clip
    severity: high
    reportable: false
    description: Logits are clipped at 40, so the loss is 115.25 where 136.5 is right.
    example: paddle.nn.functional.hsigmoid_loss(Tensor([7, 3],"float32"), Tensor([7, 1],"int64"), 4, Tensor([3, 3],"float32"))
    settings: {values: all}
    match:
      - api: [nn.functional.hsigmoid_loss, nn.HSigmoidLoss.__call__]
        device: cpu
        mode: accuracy
        category: paddle_edge
        stage: compare
        profile: [near_100, huge, ties, '*inf*', offset, outside_domain, squares_overflow]
  - id: index-fill-tensor-value-gradient
    severity: critical
    reportable: false
    description: The gradient of a tensor value counts a repeated index once for each copy, though the place is filled once.
    example: paddle.index_fill(Tensor([4, 5],"float32"), Tensor([4],"int64"), 1, Tensor([],"float32"))
    match:
      - api: [index_fill*, Tensor.index_fill*]
        device: cpu
        mode: accuracy
        stage: compare backward
        pattern: none
        error: gradient of value
  - id: inf-norm-skips-nan
    severity: lowest
    reportable: false
    description: The infinity norms skip NaN, and give a finite number.
    example: paddle.linalg.vector_norm(Tensor([3, 4],"float32"), math.inf, 1)
    settings: {values: all}
    match:
      - api: [linalg.norm, Tensor.norm, linalg.vector_norm, linalg.matrix_norm, pdist, cdist, Tensor.cdist, nn.functional.pairwise_distance, norm]
        device: cpu
        mode: accuracy
        category: paddle_edge
        profile: ['*nan*', '*inf*']
        symptom: nan
        config: inf
  - id: infinite-logit-gives-nan
    severity: lowest
    reportable: false
    description: An infinite logit gives NaN, where the loss is 0 or infinite.
    example: paddle.nn.functional.sigmoid_focal_loss(Tensor([3, 7],"float32"), Tensor([3, 7],"float32"), reduction="none")
    settings: {values: all}
    match:
      - api: [nn.functional.binary_cross_entropy_with_logits, nn.BCEWithLogitsLoss.__call__, nn.functional.sigmoid_focal_loss]
        device: cpu
        mode: accuracy
        category: paddle_edge
        profile: '*inf*'
        symptom: nan
  - id: interpolate-area-scale-factor
    severity: medium
    reportable: false
    description: Area mode raises on a scale_factor, which every mode is documented to take.
    example: paddle.nn.functional.interpolate(Tensor([1, 1, 4, 4],"float32"), scale_factor=2, mode="area")
    match:
      - api: [nn.functional.interpolate, nn.functional.upsample]
        device: cpu
        stage: dygraph forward
        symptom: error
        config: (?=.*"area")(?=.*scale_factor=(?!None))
  - id: interpolate-float16-backward
    severity: critical
    reportable: false
    description: Backward accumulates in float16, so gradients of enlarged images are off by up to 3%.
    example: paddle.nn.functional.interpolate(Tensor([1, 4, 2, 2],"float16"), list[40,40,], mode="bilinear")
    match:
      - api: [nn.functional.interpolate, nn.functional.upsample]
        dtype: float16
        device: cpu
        mode: accuracy
        stage: backward
        pattern: none
        symptom: value
  - id: interpolate-size-with-scale
    severity: medium
    reportable: false
    description: A size beside a scale_factor raises, though the docstring says that size has priority.
    example: paddle.nn.functional.interpolate(Tensor([1, 1, 4, 4],"float32"), [6,6], scale_factor=2)
    match:
      - api: [nn.functional.interpolate, nn.functional.upsample]
        device: cpu
        stage: dygraph forward
        symptom: error
        error: Only one of size or scale_factor
  - id: interpolate-weights-in-float32
    severity: low
    reportable: false
    description: Sampling positions and weights are computed in float32, so float64 results are off by 1e-6.
    example: paddle.nn.functional.interpolate(Tensor([1, 2, 7],"float64"), list[10,], mode="linear")
    match:
      - api: [nn.functional.interpolate, nn.functional.upsample]
        dtype: float64
        device: cpu
        mode: accuracy
        symptom: value
        severity: low
  - id: invalid-argument-taken
    severity: lowest
    reportable: false
    description: An argument that the docstring forbids, such as an unknown reduction, is taken without an error.
    example: paddle.nn.functional.kl_div(Tensor([2, 3],"float32"), Tensor([2, 3],"float32",stop_gradient=True), reduction="total")
    settings: {invalid: true}
    match:
      - api: [nn.functional.kl_div, nn.functional.cosine_embedding_loss, nn.functional.cross_entropy, nn.functional.prelu, nn.functional.hsigmoid_loss, nn.functional.rnnt_loss, nn.functional.softmax_with_cross_entropy, add_n, Tensor.add_n, eigvalsh, Tensor.eigvalsh, geometric.reindex_heter_graph, incubate.nn.functional.fused_rms_norm, repeat_interleave, Tensor.repeat_interleave, sparse.nn.functional.softmax, uniform, Tensor.uniform_, unstack, Tensor.unstack, vision.ops.distribute_fpn_proposals, vision.ops.prior_box]
        device: cpu
        category: paddle_unchecked
        profile: ordinary
        severity: lowest
      - api: vision.ops.yolo_loss
        device: cpu
        category: [paddle_unchecked, paddle_crash, timeout]
        profile: invalid_*
      - api: nn.InstanceNorm?D.__call__
        device: cpu
        category: paddle_unchecked
        stage: dygraph forward
        config: '"N[LDHW]+C"'
  - id: laplace-icdf-median-gradient
    severity: lowest
    reportable: false
    description: Laplace.icdf has a gradient of 0 at the median, where it is smooth.
    example: paddle.distribution.Laplace(Tensor([3],"float32"), Tensor([3],"float32")).icdf(Tensor([4, 3],"float32"))
    settings: {values: all}
    match:
      - api: distribution.Laplace.icdf
        device: cpu
        mode: accuracy
        stage: compare backward
        profile: ends
  - id: leaky-relu-zero-slope
    severity: lowest
    reportable: false
    description: With a slope of 0, -inf stays -inf; 0 times it is NaN, and the limit is 0.
    example: paddle.nn.functional.leaky_relu(Tensor([6],"float32"), 0)
    settings: {values: all}
    match:
      - api: [nn.functional.leaky_relu, nn.functional.leaky_relu_]
        device: cpu
        mode: accuracy
        category: paddle_edge
        stage: compare
        profile: [inf, minus_inf_rows]
        config: '[ =]0(\.0)?[,)]'
  - id: lkj-cvine-batch
    severity: medium
    reportable: false
    description: The cvine method raises for a concentration with more than one axis, but the docstring promises only a float.
    example: paddle.distribution.LKJCholesky(3, Tensor([2, 3],"float32"), "cvine").sample([200])
    match:
      - api: distribution.LKJCholesky.sample
        device: cpu
        stage: dygraph forward
        symptom: error
        error: ReshapeOp is invalid
        config: cvine
  - id: log-det-saturates
    severity: high
    reportable: false
    description: Where a transform saturates, its log-determinant is NaN or infinite, because it is not kept in logarithms.
    example: paddle.distribution.StickBreakingTransform().forward_log_det_jacobian(Tensor([4, 3],"float32"))
    settings: {values: all}
    match:
      - api: [distribution.StickBreakingTransform.forward_log_det_jacobian, distribution.TanhTransform.*_log_det_jacobian]
        device: cpu
        mode: accuracy
        stage: compare
        profile: [huge, squares_overflow, near_100, offset, '*inf*', ties]
        symptom: [nan, inf]
  - id: logaddexp-mixed-precision
    severity: low
    reportable: false
    description: With a float32 tensor and a 0-D float64 one, the float64 result has seven digits.
    example: paddle.logaddexp(Tensor([9],"float32"), Tensor([],"float64"))
    settings: {values: all}
    match:
      - api: [logaddexp, Tensor.logaddexp]
        device: cpu
        mode: accuracy
        symptom: value
        config: '"float32"\), Tensor\(\[\],"float64"'
      - api: [logaddexp, Tensor.logaddexp]
        device: cpu
        mode: inference
        symptom: value
        severity: [low, lowest]
        config: '"float32"\), Tensor\(\[\],"float64"'
  - id: lp-pool-minus-inf-norm
    severity: critical
    reportable: false
    description: norm_type=-inf gives 1 everywhere instead of the minimum, although inf gives the maximum.
    example: paddle.nn.functional.lp_pool2d(Tensor([1, 2, 4, 4],"float32"), -math.inf, 2)
    match:
      - api: nn.functional.lp_pool?d
        device: cpu
        mode: accuracy
        stage: compare
        pattern: none
        config: -math\.inf
  - id: lstsq-no-gradient
    severity: critical
    reportable: false
    description: lstsq has no backward pass, and its docstring does not promise one.
    example: paddle.linalg.lstsq(Tensor([3, 7],"float64"), Tensor([3, 2],"float64"))
    match:
      - api: [linalg.lstsq, Tensor.lstsq]
        device: cpu
        mode: accuracy
        stage: compare backward
        pattern: none
        symptom: missing
  - id: matrix-exp-backward-huge
    severity: lowest
    reportable: false
    description: On a matrix near 1e30, the backward pass of matrix_exp raises.
    example: paddle.linalg.matrix_exp(Tensor([2, 2],"float32"))
    settings: {values: all}
    match:
      - api: linalg.matrix_exp
        device: cpu
        stage: dygraph backward
        profile: [huge, squares_overflow]
        symptom: error
        error: modified by an inplace operation
  - id: max-pool-skips-nan
    severity: lowest
    reportable: false
    description: A NaN in a window is dropped unless it comes last; the maximum should be NaN.
    example: paddle.nn.functional.max_pool1d(Tensor([1, 2, 9],"float32"), 3)
    settings: {values: all}
    match:
      - api: ['nn.functional.*max_pool?d', 'nn.*MaxPool?[Dd].__call__', 'nn.functional.lp_pool?d', 'nn.LPPool?[Dd].__call__']
        device: cpu
        mode: accuracy
        stage: compare
        profile: nan
  - id: maximum-of-nan-or-minus-inf
    severity: lowest
    reportable: false
    description: maxout, roi_pool, sparse max pooling, amax in scatters and the clipping of yolo_box skip NaN or start from -3.4e38; no docstring says what they should give.
    example: paddle.nn.functional.maxout(Tensor([1, 4, 2, 2],"float64"), 2)
    settings: {values: all}
    match:
      - api: [nn.functional.maxout, nn.Maxout.__call__]
        device: cpu
        mode: accuracy
        category: paddle_edge
        stage: compare
        profile: [huge, minus_inf_rows, inf, nan, squares_overflow]
      - api: [put_along_axis*, Tensor.put_along_axis*, scatter_reduce, Tensor.scatter_reduce]
        device: cpu
        mode: accuracy
        category: paddle_edge
        stage: compare
        profile: '*nan*'
        config: '"am(ax|in)"'
      - api: sparse.nn.functional.max_pool3d
        device: cpu
        mode: accuracy
        stage: compare
        profile: nan
      - api: vision.ops.roi_pool
        device: cpu
        mode: accuracy
        category: paddle_edge
        stage: compare
        profile: [nan, inf, minus_inf_rows]
      - api: vision.ops.yolo_box
        device: cpu
        mode: accuracy
        category: paddle_edge
        stage: compare
        profile: nan
  - id: no-backward-pass
    severity: critical
    reportable: false
    description: Detection post-processing, fused_layer_norm, parameters_to_vector and copy_ have no backward pass, and no docstring promises one.
    example: paddle.vision.ops.box_coder(Tensor([2, 4],"float32"), Tensor([2, 4],"float32"), Tensor([3, 4],"float32"))
    match:
      - api: [vision.ops.box_coder, vision.ops.yolo_box, vision.ops.matrix_nms, vision.ops.generate_proposals, vision.ops.distribute_fpn_proposals, incubate.nn.functional.fused_layer_norm, nn.utils.parameters_to_vector, Tensor.copy_]
        device: cpu
        mode: accuracy
        stage: compare backward
        pattern: none
        symptom: missing
      - api: Tensor.copy_
        device: cpu
        stage: dygraph backward
        symptom: error
        error: Cannot copy grad_tensors
      - api: incubate.nn.functional.fused_layer_norm
        device: cpu
        mode: '*_vs_dygraph'
        symptom: error
        error: has no grad op
  - id: no-gradient-for-side-input
    severity: critical
    reportable: false
    description: Inputs that are seldom trained get no gradient, such as class weights, masks, boxes, prior_dist and the order of gammainc.
    example: paddle.nn.functional.label_smooth(Tensor([3, 7],"float32"), Tensor([1, 7],"float32"), 0.25)
    match:
      - api: nn.functional.label_smooth
        device: cpu
        mode: accuracy
        stage: compare backward
        pattern: none
        symptom: missing
      - api: [gammainc*, Tensor.gammainc*]
        device: cpu
        mode: accuracy
        stage: compare backward
        pattern: none
        symptom: missing
      - api: [nn.functional.nll_loss, nn.NLLLoss.__call__]
        device: cpu
        mode: accuracy
        stage: compare backward
        pattern: none
        symptom: missing
        error: gradient of weight
      - api: incubate.softmax_mask_fuse
        device: cpu
        mode: accuracy
        stage: compare backward
        pattern: none
        symptom: missing
        error: gradient of mask
      - api: vision.ops.roi_align
        device: cpu
        mode: accuracy
        stage: compare backward
        pattern: none
        symptom: missing
        error: gradient of boxes
      - api: vision.ops.yolo_loss
        device: cpu
        mode: accuracy
        stage: compare backward
        pattern: none
        symptom: missing
        error: gradient of gt_
      - api: [nn.functional.binary_cross_entropy_with_logits, nn.BCEWithLogitsLoss.__call__]
        device: cpu
        stage: compare backward
        pattern: none
        symptom: [missing, value]
        error: gradient of pos_weight
  - id: onednn-batch-norm-keeps-statistics
    severity: critical
    reportable: false
    description: With use_global_stats=False, a batch norm in eval mode updates its running statistics in dygraph, but not with oneDNN; a predictor seldom needs that.
    example: paddle.nn.BatchNorm2D(3, use_global_stats=False).eval()(Tensor([4, 3, 2, 2],"float32"))
    settings: {mode: inference}
    match:
      - api: nn.BatchNorm*.__call__
        device: cpu
        mode: inference
        stage: compare forward
        symptom: value
        culprit: oneDNN kernel
        error: _(mean|variance) after the call
        config: use_global_stats=False|trainable_statistics=True
  - id: onednn-conv-skips-padding
    severity: lowest
    reportable: false
    description: oneDNN's convolution skips the padding, and dygraph multiplies its zeros, so at the border a NaN or infinite weight gives NaN only in dygraph.
    example: paddle.nn.functional.conv2d(Tensor([2, 3, 9, 9],"float32"), Tensor([4, 3, 3, 3],"float32"), padding=1)
    settings: {mode: inference, values: all}
    match:
      - api: ['nn.functional.conv?d', nn.Conv2D.__call__]
        device: cpu
        mode: inference
        profile: [nan_in_others, inf_in_others, same_nan, same_inf]
        symptom: nan
        culprit: oneDNN kernel
        error: dygraph nan
        config: padding=(list\[[0,]*)?[1-9]|"SAME"
      # A later relu turns dygraph's NaN into 0.
      - api: nn.functional.conv2d
        device: cpu
        mode: inference
        profile: [nan_in_others, inf_in_others, same_nan, same_inf]
        symptom: [value, nan, inf]
        culprit: oneDNN kernel
        error: in call .*conv2d\(.*padding=list\[[1-9].*only beside the calls before it
        config: relu
  - id: onednn-non-finite-values
    severity: lowest
    reportable: false
    description: oneDNN's exp, clip, hardsigmoid, max, min and max pooling turn NaN into a number, also in the calls that are built on them, and its gelu(inf) is NaN.
    example: paddle.exp(Tensor([4],"float32"))
    settings: {mode: inference, values: all}
    match:
      - api: [exp, Tensor.exp, Tensor.exp_, clip, Tensor.clip, Tensor.clip_, clamp, Tensor.clamp, Tensor.clamp_, max, Tensor.max, Tensor.min, nn.functional.relu6, nn.ReLU6.__call__, 'nn.functional.max_pool?d', linalg.vector_norm, audio.functional.power_to_db, cdist, logaddexp, Tensor.logaddexp, 'nn.functional.*margin_*loss', 'nn.*Margin*Loss.__call__', nn.functional.cosine_embedding_loss, nn.CosineEmbeddingLoss.__call__, 'distribution.*.prob*', distribution.Gumbel.cdf, 'distribution.ExpTransform.*', 'distribution.SoftmaxTransform.*']
        device: cpu
        mode: inference
        profile: ['*nan*', '*inf*']
        symptom: nan
        culprit: oneDNN kernel
        error: dygraph nan
      - api: [nn.functional.log_softmax, nn.LogSoftmax.__call__, compat.nn.MultiheadAttention.__call__]
        device: cpu
        mode: inference
        profile: ['*nan*', inf]
        symptom: nan
        culprit: oneDNN kernel
        error: inference (-inf|0\.0), dygraph nan
      # A later relu turns dygraph's NaN into 0.
      - api: nn.functional.hardsigmoid
        device: cpu
        mode: inference
        profile: [nan, inf, minus_inf_rows]
        symptom: value
        culprit: conv_activation_onednn_fuse_pass
        error: 'dygraph 0\.0 '
        config: relu
      - api: [nn.functional.gelu, nn.GELU.__call__]
        device: cpu
        mode: inference
        profile: '*inf*'
        symptom: nan
        culprit: oneDNN kernel
        error: inference nan, dygraph inf
      - api: [max, Tensor.max]
        device: cpu
        mode: inference
        profile: minus_inf_rows
        symptom: inf
        culprit: oneDNN kernel
        error: dygraph -inf
      - api: [linalg.corrcoef, Tensor.corrcoef, 'nn.functional.triplet_margin_*loss', 'nn.TripletMargin*Loss.__call__', nn.CosineEmbeddingLoss.__call__, distribution.Categorical.prob]
        device: cpu
        mode: inference
        profile: [huge, tiny, zero_rows, masked, nan, '*inf*']
        symptom: nan
        culprit: oneDNN kernel
        error: dygraph nan
  - id: overflow-on-huge-values
    severity: lowest
    reportable: false
    description: Squares and other intermediate values overflow or underflow on numbers such as 1e30 and 1e-30, in norms, factorisations and a few functions.
    example: paddle.linalg.norm(Tensor([4, 1],"float32"), 2, 1)
    settings: {values: all}
    match:
      - api: [linalg.norm, Tensor.norm, norm, linalg.vector_norm]
        device: cpu
        mode: accuracy
        category: paddle_edge
        stage: compare forward
        profile: [huge, tiny, squares_overflow, squares_underflow]
      - api: linalg.det
        dtype: complex*
        device: cpu
        mode: accuracy
        category: paddle_edge
        stage: compare
        profile: [tiny, huge, squares_overflow, squares_underflow]
      - api: [linalg.qr, Tensor.qr]
        device: cpu
        mode: accuracy
        category: paddle_edge
        stage: compare
        profile: [huge, tiny, squares_overflow, squares_underflow]
      - api: [nn.functional.cosine_embedding_loss, nn.CosineEmbeddingLoss.__call__]
        device: cpu
        mode: accuracy
        category: paddle_edge
        stage: compare
        profile: [huge, squares_overflow]
      - api: [nn.functional.cosine_similarity, nn.CosineSimilarity.__call__]
        device: cpu
        mode: accuracy
        category: paddle_edge
        stage: compare
        profile: [huge, squares_overflow]
      - api: [nn.functional.instance_norm, 'nn.InstanceNorm?D.__call__', nn.functional.group_norm, nn.GroupNorm.__call__, nn.functional.normalize]
        device: cpu
        mode: accuracy
        stage: compare
        profile: [huge, squares_overflow]
      - api: [incubate.nn.functional.swiglu, nn.functional.swiglu]
        device: cpu
        mode: accuracy
        category: paddle_edge
        stage: compare forward
        profile: [huge, squares_overflow]
        symptom: nan
      - api: [tan, Tensor.tan, tan_, Tensor.tan_]
        dtype: complex*
        device: cpu
        mode: accuracy
        category: paddle_edge
        stage: compare backward
        profile: [huge, squares_overflow]
      - api: [sparse.tan, sparse.tanh]
        device: cpu
        mode: accuracy
        stage: compare backward
        profile: [huge, squares_overflow]
        symptom: nan
      - api: [polygamma, Tensor.polygamma, polygamma_, Tensor.polygamma_]
        device: cpu
        mode: accuracy
        category: paddle_edge
        stage: compare
        profile: [huge, inf, squares_overflow]
      - api: [logcumsumexp, Tensor.logcumsumexp]
        device: cpu
        mode: accuracy
        stage: compare backward
        profile: [huge, offset, squares_overflow]
        config: \(Tensor\(\[\],
      - api: linalg.svd
        device: cpu
        mode: accuracy
        stage: compare backward
        profile: [huge, squares_overflow]
      - api: [linalg.*_lowrank, Tensor.*_lowrank]
        device: cpu
        profile: [huge, squares_overflow, tiny, squares_underflow]
        symptom: [property, error]
      - api: [linalg.norm, Tensor.norm, norm, linalg.vector_norm, linalg.matrix_norm, pdist, nn.functional.pdist, cdist, Tensor.cdist, nn.functional.pairwise_distance]
        device: cpu
        mode: accuracy
        stage: compare backward
        profile: [huge, squares_overflow]
      - api: [distribution.Laplace.prob, distribution.Laplace.cdf]
        device: cpu
        mode: accuracy
        stage: compare backward
        profile: '*inf*'
        symptom: nan
      - api: distribution.PowerTransform.*_log_det_jacobian
        device: cpu
        mode: accuracy
        stage: compare
        profile: [huge, squares_overflow, tiny, squares_underflow]
      - api: ['nn.InstanceNorm?D.__call__', nn.functional.swiglu]
        device: cpu
        mode: cinn_vs_dygraph
        stage: compare forward
        profile: huge
        symptom: nan
        error: dygraph nan
  - id: poisson-nll-label-gradient
    severity: critical
    reportable: false
    description: With full=True the gradient of a label of 0 is NaN, as in torch; the label is a count, which is not trained.
    example: paddle.nn.functional.poisson_nll_loss(Tensor([12],"float32"), Tensor([12],"float32"), full=True)
    match:
      - api: nn.functional.poisson_nll_loss
        device: cpu
        mode: accuracy
        stage: compare backward
        pattern: none
        symptom: nan
        error: gradient of label
  - id: predictor-flushes-subnormals
    severity: lowest
    reportable: false
    description: In the predictor, operators such as exp and lp_pool2d take subnormal numbers for 0, so lp_pool2d gives 0 where 1.3e-29 is right.
    example: paddle.nn.functional.lp_pool2d(Tensor([1, 7, 6, 2],"float32"), 1.5, 2, data_format="NHWC")
    settings: {mode: inference, values: all}
    match:
      - api: [nn.functional.lp_pool2d, distribution.PowerTransform.forward_log_det_jacobian]
        device: cpu
        mode: inference
        stage: compare forward
        profile: tiny
        culprit: unoptimised predictor
      - api: ['distribution.SoftmaxTransform.*', distribution.Categorical.entropy]
        device: cpu
        mode: inference
        profile: [huge, masked]
        symptom: nan
        culprit: unoptimised predictor
        error: inference nan
  - id: predictor-rewrites-returned-input
    severity: high
    reportable: false
    description: A model that returns its input writes the same values over it, which turns -0.0 into 0.0 and changes the bits of a NaN.
    example: paddle.positive(Tensor([3, 7],"float32"))
    settings: {mode: inference, values: all}
    match:
      - api: '*'
        device: cpu
        mode: inference
        profile: ['*zeros*', '*nan*']
        symptom: input-changed
        culprit: unoptimised predictor
  - id: prim-addmm-beta-zero
    severity: lowest
    reportable: false
    description: Under prim, beta=0 lets NaN in the input through, while dygraph ignores the input.
    example: paddle.addmm(Tensor([2, 2],"float32"), Tensor([2, 3],"float32"), Tensor([3, 2],"float32"), beta=0)
    settings: {mode: cinn_vs_dygraph, values: all}
    match:
      - api: [addmm, Tensor.addmm, addmm_, Tensor.addmm_]
        device: cpu
        mode: cinn_vs_dygraph
        stage: compare forward
        profile: ['*nan*', '*inf*']
        config: beta=0
  - id: prim-lerp-infinities
    severity: lowest
    reportable: false
    description: Prim computes lerp from the other end, so it gives NaN for an infinite y and an infinity for an infinite x; the formula, and dygraph, do the opposite.
    example: paddle.lerp(Tensor([4],"float32"), Tensor([4],"float32"), 0.5)
    settings: {mode: cinn_vs_dygraph, values: all}
    match:
      - api: [lerp, Tensor.lerp, Tensor.lerp_]
        device: cpu
        mode: cinn_vs_dygraph
        stage: compare forward
        profile: '*inf*'
        symptom: nan
  - id: probabilities-clipped
    severity: lowest
    reportable: false
    description: Bernoulli and Binomial clip probs to [eps, 1 - eps], as torch does, so -15.9 stands for -inf.
    example: paddle.distribution.Bernoulli(Tensor([6],"float32")).kl_divergence(paddle.distribution.Bernoulli(Tensor([6],"float32")))
    settings: {values: all}
    match:
      - api: [distribution.Bernoulli.*, distribution.Binomial.*, distribution.kl_divergence, distribution.Independent.log_prob]
        device: cpu
        mode: accuracy
        stage: compare
        profile: certain
        config: Bernoulli|Binomial
  - id: psroi-pool-one-channel
    severity: medium
    reportable: false
    description: A single output channel is rejected, though the documentation allows it.
    example: paddle.vision.ops.psroi_pool(Tensor([1, 4, 6, 6],"float32"), Tensor([2, 4],"float32"), Tensor([1],"int32"), 2)
    match:
      - api: vision.ops.psroi_pool
        device: cpu
        category: paddle_error
        error: output channels must greater than 1
  - id: quantile-infinite-neighbour
    severity: lowest
    reportable: false
    description: An infinite neighbour turns the quantile into NaN; right is that infinity, or the finite value when its weight is 0.
    example: paddle.quantile(Tensor([2, 5],"float32"), 0.5, 1)
    settings: {values: all}
    match:
      - api: [quantile, Tensor.quantile, nanquantile, Tensor.nanquantile]
        device: cpu
        mode: accuracy
        stage: compare forward
        profile: [inf, same_inf, minus_inf_rows]
        symptom: nan
      - api: [quantile, Tensor.quantile, nanquantile, Tensor.nanquantile]
        device: cpu
        mode: cinn_vs_dygraph
        stage: compare forward
        profile: [inf, minus_inf_rows]
        symptom: nan
  - id: quantile-q-no-gradient
    severity: critical
    reportable: false
    description: A tensor q gets no gradient, and the docstring does not promise one.
    example: paddle.quantile(Tensor([4, 7],"float64"), Tensor([2],"float64"), 1)
    match:
      - api: [quantile, Tensor.quantile, nanquantile, Tensor.nanquantile]
        device: cpu
        mode: accuracy
        stage: compare backward
        pattern: none
        symptom: missing
  - id: rnn-backward-after-eval
    severity: medium
    reportable: false
    description: The backward pass of SimpleRNN, GRU and LSTM raises after eval(), as it does with cuDNN.
    example: paddle.nn.LSTM(4, 5).eval()(Tensor([2, 3, 4],"float32"))
    match:
      - api: [nn.SimpleRNN.__call__, nn.GRU.__call__, nn.LSTM.__call__]
        device: cpu
        stage: backward
        pattern: none
        symptom: error
        error: Tensor holds no memory
        config: \.eval\(\)
  - id: rnn-padding-spreads-nan
    severity: lowest
    reportable: false
    description: Padding is computed and then multiplied by 0, so a NaN there reaches the real states.
    example: paddle.nn.RNN(paddle.nn.LSTMCell(4, 5), True, True)(Tensor([3, 2, 4],"float64"), tuple(Tensor([2, 5],"float64"),Tensor([2, 5],"float64"),), Tensor([2],"int64"))
    settings: {values: all}
    match:
      - api: [nn.SimpleRNN.__call__, nn.GRU.__call__, nn.LSTM.__call__, nn.RNN.__call__]
        device: cpu
        mode: accuracy
        stage: compare
        profile: ['*nan*', '*inf*']
        symptom: nan
        config: '"int64"'
  - id: roi-align-infinite-pixel
    severity: lowest
    reportable: false
    description: A sample outside the image is computed as 0 times the first pixel, so an infinity there turns unrelated bins into NaN.
    example: paddle.vision.ops.roi_align(Tensor([1, 1, 9, 9],"float64"), Tensor([40, 4],"float64"), Tensor([1],"int32"), 4, 1.0, 2, False)
    settings: {values: all}
    match:
      - api: vision.ops.roi_align
        device: cpu
        mode: accuracy
        category: paddle_edge
        symptom: nan
  - id: rprop-infinite-parameter
    severity: lowest
    reportable: false
    description: Rprop adds 0 times the parameter to its gradient, so a parameter that is not finite turns itself and its state into NaN.
    example: paddle.optimizer.Rprop(0.1, parameters=[Tensor([4, 5],"float32")])
    settings: {values: all}
    match:
      - api: optimizer.Rprop.step
        device: cpu
        mode: accuracy
        stage: compare forward
        profile: ['*nan*', '*inf*']
        symptom: nan
        error: dygraph nan
  - id: rprop-multi-precision
    severity: critical
    reportable: false
    description: On a CPU, Rprop with multi_precision does not update its master weights, but the docstring offers that option only for a GPU.
    example: paddle.optimizer.Rprop(0.1, parameters=[Tensor([4, 5],"bfloat16")], multi_precision=True)
    match:
      - api: optimizer.Rprop.step
        device: cpu
        stage: dygraph forward
        symptom: error
        error: type of data we are trying
        config: multi_precision=True
      - api: optimizer.Rprop.step
        device: cpu
        mode: accuracy
        stage: compare forward
        config: multi_precision=True
  - id: second-order-batch-norm-eval
    severity: medium
    reportable: false
    description: In eval mode batch_norm has a gradient, but its second derivative raises.
    example: paddle.nn.functional.batch_norm(Tensor([3, 2],"float64"), Tensor([2],"float64"), Tensor([2],"float64"))
    settings: {order: 2}
    match:
      - api: nn.functional.batch_norm
        device: cpu
        mode: accuracy
        order: 2
        error: is_test = True
  - id: segment-max-skips-nan
    severity: lowest
    reportable: false
    description: max and min skip a NaN or keep it depending on its place; right is NaN.
    example: paddle.geometric.segment_max(Tensor([12, 3],"float32"), Tensor([12],"int64"))
    settings: {values: all}
    match:
      - api: [geometric.segment_max, geometric.segment_min, incubate.segment_max, incubate.segment_min, geometric.send_u_recv, geometric.send_ue_recv, incubate.graph_send_recv]
        device: cpu
        mode: accuracy
        stage: compare forward
        profile: [nan, same_nan, nan_in_others, same_inf]
        symptom: nan
        config: max|min
  - id: send-recv-div-epsilon
    severity: low
    reportable: false
    description: div divides by y + 1e-12, which shows in float64 and wherever y is tiny or zero.
    example: paddle.geometric.send_uv(Tensor([4, 2],"float64",stop_gradient=True), Tensor([4, 2],"float64",stop_gradient=True), Tensor([6],"int64"), Tensor([6],"int64"), "div")
    settings: {values: all}
    match:
      - api: [geometric.send_uv, geometric.send_ue_recv]
        device: cpu
        stage: [compare forward, compare backward]
        config: '"div"'
  - id: set-view-beyond-storage
    severity: lowest
    reportable: false
    description: A shape and stride that reach beyond the storage are accepted, so the tensor reads memory that it does not own.
    example: paddle.Tensor.set_(Tensor([3],"float32"), Tensor([6],"float32"), list[4], list[2])
    match:
      - api: Tensor.set_
        device: cpu
        category: paddle_unchecked
        error: the view reaches
  - id: sparse-transpose-negative-axis
    severity: medium
    reportable: false
    description: A negative axis in perm reads a size outside the shape, and raises or asks for terabytes.
    example: paddle.sparse.transpose(Tensor([4, 5],"float32"), [0,-1])
    flaky: true
    match:
      - api: sparse.transpose
        device: cpu
        stage: dygraph forward
        config: '[\[,]-\d'
  - id: static-assign-output-shape
    severity: critical
    reportable: false
    description: In static mode output keeps its own shape and dtype; in dygraph it takes those of x.
    example: paddle.assign(2.0, Tensor([],"float32"))
    settings: {mode: static_vs_dygraph}
    match:
      - api: assign
        device: cpu
        mode: ['*_vs_dygraph', inference]
        symptom: [shape, dtype]
        error: output after the call
      - api: assign
        device: cpu
        mode: inference
        stage: inference forward
        symptom: error
        error: type of data we are trying
  - id: static-cpu-drops-gradient
    severity: critical
    reportable: false
    description: In static mode Tensor.cpu() passes no gradient on, which its docstring for that mode gives as a limit.
    example: paddle.Tensor.cpu(Tensor([3],"float32"))
    settings: {mode: static_vs_dygraph}
    match:
      - api: Tensor.cpu
        device: cpu
        mode: '*_vs_dygraph'
        stage: compare backward
        pattern: none
  - id: static-in-place-is-not
    severity: critical
    reportable: false
    description: In static mode an in-place function returns a new tensor and leaves its input unchanged, as Paddle's warning says.
    example: x = Tensor([4],"float32"); y = paddle.exp(x); y.add_(Tensor([4],"float32")); return y
    settings: {mode: static_vs_dygraph}
    match:
      - api: [Tensor.add_, Tensor.subtract_, Tensor.multiply_, multiply_, Tensor.scale_]
        device: cpu
        mode: ['*_vs_dygraph', inference]
        stage: compare
        pattern: none
        culprit: [none, unoptimised predictor]
        config: '; '
      - api: [nn.functional.embedding_renorm_, gcd_, Tensor.gcd_, lcm_, Tensor.lcm_]
        device: cpu
        mode: ['*_vs_dygraph', inference]
        stage: compare forward
        symptom: value
      - api: [ldexp_, Tensor.ldexp_]
        device: cpu
        mode: ['*_vs_dygraph', inference]
        symptom: error
        error: must be tensor type
  - id: static-not-implemented
    severity: medium
    reportable: false
    description: Static mode or CINN's front end says that it does not implement the call, such as a reduction whose axis is a tensor.
    example: paddle.sum(Tensor([4, 3],"float32"), axis=Tensor([],"int64"))
    settings: {mode: cinn_vs_dygraph}
    match:
      - api: [sum, Tensor.sum, mean, Tensor.mean, max, Tensor.max, min, Tensor.min, prod, Tensor.prod]
        device: cpu
        mode: cinn_vs_dygraph
        stage: static
        symptom: error
        error: '''axis'' only support'
      - api: compat.*median
        device: cpu
        mode: ['*_vs_dygraph', inference]
        symptom: error
        error: currently not supported
      - api: sparse.sparse_coo_tensor
        device: cpu
        mode: ['*_vs_dygraph', inference]
        symptom: error
        error: Only support paddle::dialect|must be Value
      - api: [cast, Tensor.cast, cast_, Tensor.cast_]
        device: cpu
        mode: inference
        stage: inference forward
        symptom: error
        error: Invalid enum data type
      - api: sparse.sparse_coo_tensor
        device: cpu
        mode: inference
        symptom: error
        culprit: jit.save
      - api: [msort, Tensor.msort]
        device: cpu
        mode: inference
        symptom: error
        culprit: unoptimised predictor
        config: out=
  - id: static-refuses-undocumented-argument
    severity: medium
    reportable: false
    description: Static mode refuses some arguments that dygraph takes and the docstring does not promise, such as a tensor for an int or a complex dtype.
    example: paddle.nn.functional.adaptive_avg_pool3d(Tensor([1, 2, 5, 5, 5],"float32"), Tensor([3],"int64"))
    settings: {mode: static_vs_dygraph}
    match:
      - api: nn.functional.adaptive_avg_pool3d
        device: cpu
        mode: ['*_vs_dygraph', inference]
        error: must be list of int
      - api: [inner, Tensor.inner, kron, Tensor.kron]
        dtype: complex*
        device: cpu
        mode: ['*_vs_dygraph', inference]
        category: paddle_error
        stage: [static, inference]
      - api: [linalg.cov, Tensor.cov]
        device: cpu
        mode: ['*_vs_dygraph', inference]
        error: data type of 'dtype' in cov
      - api: [repeat_interleave, Tensor.repeat_interleave]
        device: cpu
        mode: ['*_vs_dygraph', inference]
        category: paddle_error
        error: must be int, but got
      - api: [transpose, Tensor.transpose, transpose_, Tensor.transpose_]
        device: cpu
        mode: ['*_vs_dygraph', inference]
        category: paddle_error
        error: Input dimension size should be equal
      - api: [linalg.cond, Tensor.cond]
        device: cpu
        mode: ['*_vs_dygraph', inference]
        error: only support x is nonempty
      - api: [empty, linspace]
        device: cpu
        mode: ['*_vs_dygraph', inference]
        symptom: error
        error: capacity of .shape.|type of .num.
      - api: autograd.jacobian
        device: cpu
        mode: ['*_vs_dygraph', inference]
        symptom: error
        error: IndexError
        config: Tensor\(\[\],
      - api: [nn.functional.local_response_norm, nn.LocalResponseNorm.__call__]
        device: cpu
        mode: ['*_vs_dygraph', inference]
        symptom: error
        error: data type of 'x'
      - api: [Tensor.__bool__, Tensor.__float__, Tensor.__int__, randint_like]
        dtype: bfloat16
        device: cpu
        mode: ['*_vs_dygraph', inference]
        symptom: error
        error: uint16|data type of .dtype
      - api: [linspace, logspace]
        device: cpu
        mode: ['*_vs_dygraph', inference]
        symptom: error
        error: but the attr.dtype
  - id: static-to-tensor-keeps-gradient
    severity: critical
    reportable: false
    description: In static mode to_tensor passes the gradient on to a tensor that it is given, while dygraph makes a new leaf.
    example: paddle.to_tensor(Tensor([3],"float32"), stop_gradient=False)
    settings: {mode: static_vs_dygraph}
    match:
      - api: to_tensor
        device: cpu
        mode: '*_vs_dygraph'
        stage: compare backward
        pattern: none
  - id: static-write-through-view
    severity: critical
    reportable: false
    description: In static mode a basic index gives a copy instead of a view, as Paddle's indexing guide says, so a write through it is lost.
    example: x = Tensor([3, 4],"float32"); a = paddle.scale(x, 2.0); v = a[0]; v[1] = 5.0; return a
    settings: {mode: static_vs_dygraph}
    match:
      - api: [Tensor.__setitem__, Tensor.__getitem__]
        device: cpu
        mode: ['*_vs_dygraph', inference]
        stage: compare forward
        symptom: value
        culprit: [none, unoptimised predictor]
        error: only beside
  - id: take-along-axis-float-indices
    severity: lowest
    reportable: false
    description: Float indices are taken on a CPU, and give uninitialised memory instead of an error.
    example: paddle.take_along_axis(Tensor([3, 4],"float32"), Tensor([3, 2],"float32"), 1)
    match:
      - api: [take_along_axis, Tensor.take_along_axis]
        device: cpu
        category: paddle_unchecked
        error: indices must be int32 or int64
  - id: to-sparse-csr-no-gradient
    severity: critical
    reportable: false
    description: to_sparse_csr has no backward pass, unlike to_sparse_coo, and no docstring promises one.
    example: paddle.Tensor.to_sparse_csr(Tensor([3, 5],"float32"))
    match:
      - api: Tensor.to_sparse_csr
        device: cpu
        mode: accuracy
        symptom: missing
  - id: triplet-loss-nan-raises
    severity: lowest
    reportable: false
    description: A NaN input raises an error about negative distances, instead of giving NaN.
    example: paddle.nn.functional.triplet_margin_with_distance_loss(Tensor([4, 3],"float32"), Tensor([4, 3],"float32"), Tensor([4, 3],"float32"))
    settings: {values: all}
    match:
      - api: [nn.functional.triplet_margin_with_distance_loss, nn.TripletMarginWithDistanceLoss.__call__]
        device: cpu
        mode: accuracy
        category: paddle_edge
        error: should be greater than 0
      - api: [nn.functional.triplet_margin_with_distance_loss, nn.TripletMarginWithDistanceLoss.__call__]
        device: cpu
        mode: '*_vs_dygraph'
        category: paddle_edge
        stage: dygraph forward
        symptom: error
        error: should be greater than 0
      - api: [nn.functional.triplet_margin_with_distance_loss, nn.TripletMarginWithDistanceLoss.__call__]
        device: cpu
        mode: inference
        category: paddle_edge
        stage: dygraph forward
        error: should be greater than 0
  - id: undocumented-dtype
    severity: medium
    reportable: false
    description: A dtype that the docstring does not list is refused in Python or misread, rather than reported as a missing kernel.
    example: paddle.nan_to_num(Tensor([3],"float16"))
    match:
      - api: [nn.functional.dice_loss, nan_to_num, Tensor.nan_to_num, nan_to_num_, Tensor.nan_to_num_]
        dtype: '*float16'
        device: cpu
        stage: dygraph forward
        symptom: error
        error: AssertionError
      - api: linalg.matrix_exp
        dtype: '*float16'
        device: cpu
        stage: dygraph forward
        symptom: error
        error: dtype must be
      - api: [geometric_, Tensor.geometric_]
        dtype: bfloat16
        device: cpu
        stage: dygraph forward
        symptom: error
        error: not inexact
      - api: [geometric.weighted_sample_neighbors, incubate.graph_reindex]
        device: cpu
        stage: dygraph forward
        symptom: error
        error: type of data we are trying
      - api: [nn.functional.upsample, nn.functional.interpolate]
        device: cpu
        category: [oom, timeout]
        stage: dygraph forward
        config: scale_factor=Tensor\(\[\d*\],"bfloat16
  - id: undocumented-limit
    severity: medium
    reportable: false
    description: A defined call is refused with a clear message, under a limit that the docstring does not give.
    example: paddle.topk(Tensor([4],"float32"), 0)
    match:
      - api: [topk, Tensor.topk]
        device: cpu
        stage: dygraph forward
        symptom: error
        error: k.*(>|greater|larger)
        config: \), (k=)?0\b
      - api: [repeat_interleave, Tensor.repeat_interleave]
        device: cpu
        stage: dygraph forward
        symptom: error
        error: repeats
        config: \), (repeats=)?0\b
      - api: [multiplex, Tensor.multiplex]
        device: cpu
        stage: dygraph forward
        symptom: error
        error: more than 1|candidate
      - api: [normal, normal_, Tensor.normal_]
        device: cpu
        stage: dygraph forward
        symptom: error
        error: real and imag
      - api: [signal.stft, Tensor.stft]
        device: cpu
        stage: dygraph forward
        symptom: error
        error: n_fft should be in
      - api: nn.functional.temporal_shift
        device: cpu
        stage: dygraph forward
        symptom: error
        error: shift_ratio
      - api: nn.functional.rrelu
        device: cpu
        stage: dygraph forward
        symptom: error
        error: lower|upper
      - api: nn.functional.embedding
        device: cpu
        stage: dygraph forward
        symptom: error
        error: scale_grad_by_freq
      - api: incubate.nn.functional.fused_rotary_position_embedding
        device: cpu
        stage: dygraph forward
        symptom: error
        error: sin and cos
      - api: vision.ops.distribute_fpn_proposals
        device: cpu
        stage: dygraph forward
        symptom: error
        error: max_level
      - api: [pow_, Tensor.pow_]
        device: cpu
        stage: dygraph forward
        symptom: error
        error: y must be scalar
      - api: nn.utils.clip_grad_norm_
        device: cpu
        stage: dygraph forward
        symptom: error
        error: norm_type only support
      - api: [nn.functional.interpolate, nn.functional.upsample]
        device: cpu
        stage: dygraph forward
        symptom: error
        error: align_corners option can only
  - id: var-unbiased-with-correction
    severity: medium
    reportable: false
    description: unbiased beside a correction is refused on purpose with a clear message, though the docstring says that correction is then ignored.
    example: paddle.var(Tensor([4, 3],"float32"), unbiased=True, correction=2)
    match:
      - api: [var, Tensor.var, std, Tensor.std]
        device: cpu
        stage: dygraph forward
        symptom: error
        error: Only one of unbiased and correction
  - id: weight-quantize-no-rows
    severity: critical
    reportable: false
    description: 'With no rows the scale is returned uninitialised: it holds whatever was in memory, such as NaN, rather than 0.'
    example: paddle.nn.quant.weight_quantize(Tensor([0, 512],"float16"), "weight_only_int8", 80)
    flaky: true
    match:
      - api: nn.quant.weight_quantize
        device: cpu
        category: paddle_accuracy
        config: 'Tensor\(\[0, '
  - id: where-in-place-number
    severity: medium
    reportable: false
    description: where_ refuses the Python number that where takes, and says that it was not given.
    example: paddle.where_(Tensor([2, 5],"bool"), Tensor([2, 5],"float32"), 0.5)
    match:
      - api: [where_, Tensor.where_]
        device: cpu
        stage: dygraph forward
        symptom: error
        error: either both or neither
