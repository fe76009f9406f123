# Faults of Paddle 3.3.1's CPU wheel, with numpy 2.4. Model-labelled: each was judged against float64,
# finite differences and Paddle's docstrings. docs/paddle-bugs.md is generated from this file.
version: 1
known:
  - api: [paddle.Tensor.__add__, paddle.Tensor.__radd__, paddle.Tensor.__sub__, paddle.Tensor.__rsub__, paddle.Tensor.__mul__, paddle.Tensor.__rmul__, paddle.Tensor.__truediv__, paddle.rad2deg, paddle.Tensor.rad2deg, paddle.deg2rad, paddle.full_like, paddle.sinc]
    dtype: float64
    device: cpu
    mode: [static_vs_dygraph, cinn_vs_dygraph]
    symptom: [value, float32-scalar, inf]
    reason: Static mode rounds a Python number to float32, so a float64 result has seven digits.
    example: paddle.Tensor.__mul__(Tensor([4],"float64"), 0.37, )
  - api: [paddle.Tensor.__add__, paddle.Tensor.__radd__, paddle.Tensor.__sub__]
    dtype: int64
    device: cpu
    mode: [static_vs_dygraph, cinn_vs_dygraph]
    config: \d{8}, \)
    reason: 'Static mode rounds an integer operand to float32: 16777217 becomes 16777216.'
    example: paddle.Tensor.__add__(Tensor([4],"int64"), 16777219, )
  - api: [paddle.Tensor.__add__, paddle.Tensor.__radd__, paddle.Tensor.__sub__, paddle.Tensor.__rsub__, paddle.Tensor.__mul__, paddle.Tensor.__rmul__, paddle.Tensor.__truediv__]
    device: cpu
    mode: [static_vs_dygraph, cinn_vs_dygraph]
    symptom: dtype
    config: complex\(
    reason: A Python complex number gives complex128 in static mode, and complex64 in dygraph.
    example: paddle.Tensor.__mul__(Tensor([4],"float32"), complex(0.0,3.0), )
  - api: paddle.add_n
    device: cpu
    category: paddle_accuracy
    stage: compare backward
    symptom: shape
    reason: The gradient of a 0-D term beside a term of shape [1] has the other shape.
    example: paddle.add_n(list[Tensor([],"float32"),Tensor([1],"float32"),], )
  - api: [paddle.addmm, paddle.Tensor.addmm, paddle.baddbmm, paddle.Tensor.baddbmm, paddle.renorm, paddle.Tensor.renorm]
    dtype: float64
    device: cpu
    mode: accuracy
    profile: ordinary
    error: off by \S+e-(0[5-9]|10)
    reason: A float setting is kept in float32, so a float64 result is right to 7 digits instead of 16.
    example: paddle.addmm(Tensor([2, 2],"float64"), Tensor([2, 3],"float64"), Tensor([3, 2],"float64"), alpha=0.1, )
  - api: [paddle.allclose, paddle.isclose, paddle.Tensor.allclose, paddle.Tensor.isclose]
    device: cpu
    category: paddle_edge
    profile: [inf_in_others, same_inf]
    reason: A finite x is close to an infinite y; False is right.
    example: paddle.isclose(Tensor([6],"float32"), Tensor([6],"float32"), )
  - api: paddle.angle
    dtype: complex*
    device: cpu
    mode: cinn_vs_dygraph
    stage: compare backward
    reason: The prim gradient of a complex angle is 0.
    example: paddle.angle(Tensor([4],"complex64"), )
  - api: [paddle.any, paddle.Tensor.any]
    device: cpu
    mode: cinn_vs_dygraph
    symptom: dtype
    reason: Under prim an empty input keeps its dtype; bool is right.
    example: paddle.any(Tensor([3, 0],"float32"), 1, )
  - api: [paddle.arange, paddle.range]
    device: cpu
    category: paddle_accuracy
    symptom: value
    reason: 'The step is added up in float32: the last value is 999.803; 999.9 is right.'
    example: paddle.arange(0, 1000, 0.1, )
  - api: [paddle.argmax, paddle.Tensor.argmax, paddle.argmin, paddle.Tensor.argmin, paddle.compat.max, paddle.compat.min]
    device: cpu
    stage: compare forward
    profile: [nan, same_nan]
    reason: A NaN that is not first is skipped, although paddle.max and paddle.min return it.
    example: paddle.argmin(Tensor([7],"float32"), )
  - api: [paddle.as_strided, paddle.Tensor.as_strided, paddle.unfold, paddle.Tensor.unfold]
    device: cpu
    stage: compare backward
    symptom: value
    reason: An element that the view holds twice gets one of its gradients instead of their sum.
    example: paddle.unfold(Tensor([2, 7],"float32"), 1, 3, 2)
  - api: [paddle.asinh, paddle.acosh]
    device: cpu
    category: paddle_edge
    stage: compare backward
    profile: huge
    reason: The gradient at 1e30 is NaN; about 1e-30 is right.
    example: paddle.asinh(Tensor([16],"float32"), )
  - api: paddle.assign
    device: cpu
    category: paddle_accuracy
    symptom: missing
    reason: Tensors in a list are copied through numpy and get no gradient.
    example: paddle.assign(list[Tensor([],"float64"),Tensor([],"float64"),], )
  - api: paddle.assign
    device: cpu
    mode: [static_vs_dygraph, cinn_vs_dygraph]
    symptom: missing
    reason: With `output` given, static mode gives x no gradient; dygraph passes it on.
    example: paddle.assign(Tensor([6],"float32"), Tensor([6],"float32"), )
  - api: paddle.assign
    device: cpu
    mode: [static_vs_dygraph, cinn_vs_dygraph]
    symptom: [shape, dtype]
    error: output after the call
    reason: In static mode output keeps its own shape and dtype; in dygraph it takes those of x.
    example: paddle.assign(2.0, Tensor([],"float32"), )
  - api: [paddle.atan2, paddle.Tensor.atan2]
    dtype: [int32, int64]
    device: cpu
    category: paddle_accuracy
    symptom: value
    reason: 'Integers give a float64 result that was computed in float32: -2.49809170; -2.49809154 is right.'
    example: paddle.atan2(Tensor([9],"int64"), Tensor([9],"int64"), )
  - api: paddle.audio.functional.compute_fbank_matrix
    device: cpu
    stage: compare forward
    symptom: value
    config: (\(\d+, |n_fft=)\d*[13579],
    reason: With an odd n_fft the bins are spread up to sr/2, though the last one lies below it.
    example: paddle.audio.functional.compute_fbank_matrix(8000, 33, 6, )
  - api: paddle.audio.functional.get_window
    device: cpu
    mode: [static_vs_dygraph, cinn_vs_dygraph]
    stage: compare forward
    config: cosine|gaussian
    reason: Static mode rounds Python numbers to float32, so a float64 window is off by 3e-8.
    example: paddle.audio.functional.get_window("cosine", 12, )
  - api: [paddle.baddbmm, paddle.Tensor.baddbmm]
    device: cpu
    mode: [accuracy, paddle_only, static_vs_dygraph, cinn_vs_dygraph]
    stage: dygraph forward
    error: not been initialized
    config: Tensor\(\[(\d+, )*0[,\]]
    reason: An inner size of 0 raises; the result is beta * input.
    example: paddle.baddbmm(Tensor([1, 2, 2],"float32"), Tensor([1, 2, 0],"float32"), Tensor([1, 0, 2],"float32"), )
  - api: [paddle.bitwise_not, paddle.bitwise_and, paddle.bitwise_or, paddle.bitwise_xor]
    device: cpu
    category: paddle_accuracy
    config: out=Tensor
    reason: The documented out tensor is never written.
    example: paddle.bitwise_not(Tensor([5],"int64"), out=Tensor([5],"int64"), )
  - api: [paddle.bitwise_not, paddle.bitwise_and, paddle.bitwise_or, paddle.bitwise_xor]
    device: cpu
    mode: [static_vs_dygraph, cinn_vs_dygraph]
    error: type of 'out'
    reason: Static mode rejects its own tensors as out.
    example: paddle.bitwise_not(Tensor([5],"int64"), out=Tensor([5],"int64"), )
  - api: [paddle.Tensor.__bool__, paddle.Tensor.__nonzero__]
    device: cpu
    symptom: value
    reason: Negative numbers and NaN are False, as if the test were x > 0; True is right.
    example: paddle.Tensor.__bool__(Tensor([],"float32"), )
  - api: [paddle.cast, paddle.Tensor.cast, paddle.Tensor.astype, paddle.Tensor.half, paddle.Tensor.float16, paddle.Tensor.to, paddle.atan2]
    dtype: float16
    device: cpu
    category: paddle_edge
    profile: tiny
    reason: On CPU, float32 values near 1e-24 become nonzero in float16, up to 1.8e-5; 0 is right.
    example: paddle.atan2(Tensor([900],"float32"), Tensor([900],"float16"), )
  - api: [paddle.cdist, paddle.Tensor.cdist, paddle.nn.functional.cosine_similarity, paddle.nn.functional.multi_margin_loss]
    device: cpu
    mode: accuracy
    category: paddle_edge
    stage: compare forward
    profile: '*inf*'
    reason: clip turns an infinity into the largest number, so a result that is infinite or NaN comes out as something else.
    example: paddle.cdist(Tensor([30, 7],"float32"), Tensor([4, 7],"float32"), )
  - api: [paddle.clip, paddle.Tensor.clip, paddle.Tensor.clip_]
    device: cpu
    category: paddle_edge
    stage: compare forward
    profile: [inf, minus_inf_rows, extreme_integers]
    reason: 'A missing bound is replaced by a finite one: inf becomes 3.4e38, and the largest int64 is lowered.'
    example: paddle.clip(Tensor([6],"float32"), min=0.5, )
  - api: [paddle.copysign, paddle.fmax, paddle.fmin, paddle.frac, paddle.trunc, paddle.Tensor.trunc]
    dtype: int64
    device: cpu
    category: paddle_edge
    profile: extreme_integers
    reason: 'int64 passes through float64: the largest value becomes the smallest.'
    example: paddle.fmax(Tensor([4],"int64"), Tensor([4],"int64"), )
  - api: [paddle.count_nonzero, paddle.logsumexp, paddle.nanmean, paddle.nansum, paddle.prod, paddle.sort]
    device: cpu
    mode: cinn_vs_dygraph
    category: [paddle_error, paddle_crash]
    stage: static
    config: Tensor\(\[\],
    reason: Under prim a 0-D input with axis 0 or -1 raises, or crashes in sort; dygraph takes it.
    example: paddle.prod(Tensor([],"float64"), -1, )
  - api: [paddle.cummax, paddle.Tensor.cummax, paddle.cummin, paddle.Tensor.cummin]
    device: cpu
    stage: backward
    error: scatter cpu kernel
    reason: Backward raises an index error for a 0-D input; right is the upstream gradient.
    example: paddle.cummax(Tensor([],"float32"), 0, )
  - api: [paddle.cumprod, paddle.Tensor.cumprod]
    device: cpu
    mode: cinn_vs_dygraph
    dtype: complex*
    stage: compare backward
    reason: Under prim the gradient of a complex input lacks the conjugate.
    example: paddle.cumprod(Tensor([4],"complex128"), 0, )
  - api: paddle.Tensor.detach
    dtype: complex*
    device: cpu
    mode: [static_vs_dygraph, cinn_vs_dygraph]
    error: share_data_
    reason: share_data_ has no complex kernel, so static mode raises.
    example: paddle.Tensor.detach(Tensor([4],"complex128"), )
  - api: [paddle.diag, paddle.Tensor.diag]
    dtype: [float64, int32, int64, complex128]
    device: cpu
    stage: compare forward
    symptom: [value, float32-scalar]
    config: padding_value|\), -?\d+, -?\d
    reason: 'padding_value is rounded to float32: 1.1 becomes 1.100000024 in float64, and 16777217 becomes 16777216.'
    example: paddle.diag(Tensor([3],"float64"), 0, 0.3)
  - api: [paddle.diag_embed, paddle.Tensor.diag_embed]
    device: cpu
    stage: compare backward
    symptom: missing
    reason: The result has no gradient at all; it should be the diagonal of the upstream gradient.
    example: paddle.diag_embed(Tensor([2, 3],"float32"))
  - api: [paddle.diagflat, paddle.Tensor.diagflat, paddle.diag, paddle.Tensor.diag]
    device: cpu
    mode: cinn_vs_dygraph
    category: [paddle_crash, timeout]
    config: Tensor\(\[\],
    reason: Under prim a 0-D input dies with SIGSEGV.
    example: paddle.diagflat(Tensor([],"float64"))
  - api: [paddle.diagonal_scatter, paddle.Tensor.diagonal_scatter, paddle.fill_diagonal_tensor*, paddle.Tensor.fill_diagonal_tensor*]
    device: cpu
    stage: compare backward
    symptom: missing
    error: gradient of y
    reason: y gets no gradient; it should get the diagonal of the upstream gradient.
    example: paddle.diagonal_scatter(Tensor([4, 5],"float32"), Tensor([3],"float32"), -1)
  - api: [paddle.digamma, paddle.Tensor.digamma]
    device: cpu
    category: paddle_edge
    stage: compare backward
    profile: [near_100, outside_domain, huge]
    reason: The float32 gradient is wrong for negative x (0.005 at -105.125; -34.79 is right) and is 0 for huge x.
    example: paddle.digamma(Tensor([6],"float32"), )
  - api: [paddle.dist, paddle.Tensor.dist, paddle.linalg.norm, paddle.Tensor.norm, paddle.linalg.vector_norm]
    dtype: [float64, complex128]
    device: cpu
    mode: accuracy
    profile: ordinary
    symptom: value
    error: off by \S+e-0[5-9]
    reason: The exponent 1/p is rounded to float32, so a float64 norm is right to 7 digits instead of 16.
    example: paddle.dist(Tensor([5],"float64"), Tensor([5],"float64"), 3, )
  - api: paddle.einsum
    device: cpu
    mode: [accuracy, paddle_only, static_vs_dygraph, cinn_vs_dygraph]
    stage: dygraph backward
    error: dimension is out of bound
    reason: Backward raises an out-of-bound error when a label of size 1 is broadcast.
    example: paddle.einsum("ab,ab->a", Tensor([2, 1],"float32"), Tensor([2, 5],"float32"), )
  - api: [paddle.equal, paddle.Tensor.equal]
    dtype: int*
    device: cpu
    category: paddle_accuracy
    symptom: value
    config: \d\.\d
    reason: A fractional number is truncated to the integer dtype of x, so 2 equals 2.5.
    example: paddle.equal(Tensor([40],"int32"), 2.5, )
  - api: [paddle.equal, paddle.not_equal, paddle.Tensor.equal, paddle.Tensor.not_equal, paddle.Tensor.__eq__, paddle.Tensor.__ne__, paddle.isin, paddle.isreal, paddle.equal_all, paddle.compat.equal]
    device: cpu
    category: paddle_edge
    profile: tiny
    reason: 'Floats closer than 1e-8 compare equal: 3e-90 == 0 is True.'
    example: paddle.Tensor.__eq__(Tensor([6],"float64"), 0.0, )
  - api: [paddle.erfinv, paddle.Tensor.erfinv, paddle.Tensor.erfinv_]
    device: cpu
    symptom: nan
    reason: Outside [-1, 1] the result is an infinity; NaN is right.
    example: paddle.erfinv(Tensor([8],"float32"), )
  - api: [paddle.erfinv, paddle.Tensor.erfinv]
    device: cpu
    category: paddle_edge
    profile: tiny
    reason: erfinv(6e-31) is 0; 5.4e-31 is right.
    example: paddle.erfinv(Tensor([],"float32"), )
  - api: [paddle.exp, paddle.Tensor.exp, paddle.nn.functional.silu]
    dtype: complex128
    device: cpu
    category: paddle_accuracy
    symptom: value
    reason: 'complex128 is computed in single precision: 77.0399529; 77.0399649 is right.'
    example: paddle.exp(Tensor([9],"complex128"), )
  - api: [paddle.expm1, paddle.log1p]
    dtype: complex*
    device: cpu
    category: paddle_edge
    profile: tiny
    reason: 'For tiny complex x the real part is lost: 0; that of x is right.'
    example: paddle.expm1(Tensor([6],"complex128"), )
  - api: paddle.eye
    device: cpu
    mode: cinn_vs_dygraph
    error: pd_op.unsqueeze
    reason: The prim decomposition of a float16 eye raises on CPU.
    example: paddle.eye(4, dtype="float16", )
  - api: [paddle.fft.fftshift, paddle.fft.ifftshift]
    device: cpu
    mode: [accuracy, paddle_only, static_vs_dygraph, cinn_vs_dygraph]
    stage: dygraph forward
    error: roll> returned a result
    reason: With one axis the shift is passed as a 1-element tensor, which raises under numpy 2.4 instead of shifting.
    example: paddle.fft.ifftshift(Tensor([3, 7],"float32"), axes=1, )
  - api: paddle.Tensor.fill_diagonal_
    dtype: float64
    device: cpu
    stage: compare forward
    config: \d\.\d
    reason: 'The value is rounded to float32: 0.1 becomes 0.1000000015 in a float64 tensor.'
    example: paddle.Tensor.fill_diagonal_(Tensor([3, 3],"float64"), 0.1)
  - api: paddle.Tensor.fill_diagonal_
    device: cpu
    category: paddle_accuracy
    config: offset=-|\), [^,]+, -\d
    reason: With a negative offset in a tall matrix, the end of the diagonal is left unfilled.
    example: paddle.Tensor.fill_diagonal_(Tensor([5, 3],"float32"), 2.0, -1)
  - api: [paddle.floor_divide, paddle.Tensor.floor_divide]
    device: cpu
    category: paddle_accuracy
    symptom: dtype
    reason: int32 floor-divided by a Python int gives int64; the operator and the promotion guide give int32.
    example: paddle.floor_divide(Tensor([5],"int32"), -3, )
  - api: [paddle.Tensor.__floordiv__, paddle.floor_divide, paddle.Tensor.floor_divide]
    device: cpu
    category: paddle_accuracy
    symptom: shape
    reason: A 0-D tensor floor-divided by a number has shape [1]; [] is right.
    example: paddle.Tensor.__floordiv__(Tensor([],"int64"), 3, )
  - api: [paddle.full, paddle.zeros, paddle.ones]
    device: cpu
    category: paddle_error
    error: shape\[0\] = -1
    reason: With numpy 2.4 a shape tensor of one element is read as -1, and the call raises.
    example: paddle.full(Tensor([1],"int32"), 2.0, )
  - api: paddle.full_like
    dtype: int64
    device: cpu
    category: paddle_accuracy
    config: \d{16}
    reason: 'An int64 fill value passes through float64: 9007199254740993 becomes 9007199254740992.'
    example: paddle.full_like(Tensor([3],"int64"), 9007199254740995, )
  - api: [paddle.gather, paddle.Tensor.gather]
    device: cpu
    mode: [static_vs_dygraph, cinn_vs_dygraph]
    stage: compare forward
    symptom: shape
    config: Tensor\(\[0\],"int
    reason: With an empty index and axis=1, static mode gives the shape [0, 3] instead of [2, 0].
    example: paddle.gather(Tensor([2, 3],"float32"), Tensor([0],"int64"), 1)
  - api: [paddle.gather, paddle.Tensor.gather]
    device: cpu
    mode: cinn_vs_dygraph
    category: paddle_error
    config: Tensor\(\[\],"int
    reason: Under prim a 0-D index raises a rank error; dygraph runs.
    example: paddle.gather(Tensor([2, 5],"float32"), Tensor([],"int64"), 1)
  - api: [paddle.geometric.*sample_neighbors, paddle.incubate.graph_sample_neighbors, paddle.incubate.graph_khop_sampler]
    device: cpu
    symptom: unrepeatable
    reason: The CPU sampler seeds itself from the system, so paddle.seed does not make it repeat.
    example: paddle.geometric.sample_neighbors(Tensor([40],"int64"), Tensor([7],"int64"), Tensor([4],"int64"), 2, )
  - api: [paddle.geometric.sample_neighbors, paddle.incubate.graph_sample_neighbors]
    device: cpu
    category: paddle_crash
    reason: The default sample_size of -1 is used as a length and aborts the process; right is every neighbour.
    example: paddle.geometric.sample_neighbors(Tensor([20],"int64"), Tensor([7],"int64"), Tensor([4],"int64"), )
  - api: [paddle.geometric.reindex_*, paddle.geometric.*sample_neighbors, paddle.incubate.graph_reindex, paddle.incubate.graph_sample_neighbors]
    device: cpu
    mode: cinn_vs_dygraph
    category: paddle_error
    error: Shape of ShapeOrData is not a vector
    reason: Symbolic shape inference raises, so the call cannot be compiled for CINN.
    example: paddle.geometric.reindex_graph(Tensor([3],"int64"), Tensor([7],"int64"), Tensor([3],"int32"))
  - api: [paddle.geometric.segment_*, paddle.incubate.segment_*]
    device: cpu
    mode: cinn_vs_dygraph
    category: paddle_error
    error: Fail to GetShapeOrDataForValue
    reason: Symbolic shape inference raises for every pooling but the mean, so the call cannot be compiled for CINN.
    example: paddle.geometric.segment_sum(Tensor([3, 3],"float32"), Tensor([3],"int32"))
  - api: [paddle.geometric.segment_*, paddle.incubate.segment_*]
    device: cpu
    category: paddle_crash
    config: Tensor\(\[0
    reason: Empty data kills the process; right is an empty result.
    example: paddle.geometric.segment_sum(Tensor([0, 3],"float32"), Tensor([0],"int64"), )
  - api: [paddle.geometric.segment_max, paddle.geometric.segment_min, paddle.incubate.segment_max, paddle.incubate.segment_min, paddle.geometric.send_u_recv, paddle.geometric.send_ue_recv, paddle.incubate.graph_send_recv]
    device: cpu
    stage: compare forward
    profile: [nan, same_nan, nan_in_others, same_inf]
    symptom: nan
    config: max|min
    reason: max and min skip a NaN or keep it depending on its place; right is NaN.
    example: paddle.geometric.segment_max(Tensor([12, 3],"float32"), Tensor([12],"int64"), )
  - api: [paddle.geometric.send_u_recv, paddle.geometric.send_ue_recv, paddle.incubate.graph_send_recv]
    device: cpu
    stage: compare backward
    config: '"(max|min)"'
    reason: With max or min, a repeated edge sends the gradient once for each copy, so it is twice what finite differences give.
    example: paddle.geometric.send_u_recv(Tensor([4, 2],"float64"), Tensor([6],"int64"), Tensor([6],"int64"), "min", )
  - api: [paddle.geometric.send_uv, paddle.geometric.send_ue_recv]
    device: cpu
    stage: [compare forward, compare backward]
    config: '"div"'
    reason: div divides by y + 1e-12, which shows in float64 and wherever y is tiny or zero.
    example: paddle.geometric.send_uv(Tensor([4, 2],"float64"), Tensor([4, 2],"float64"), Tensor([6],"int64"), Tensor([6],"int64"), "div", )
  - api: [paddle.geometric_, paddle.Tensor.geometric_]
    device: cpu
    category: paddle_accuracy
    symptom: property
    reason: 'The draws are not whole numbers: they are exponential, never rounded up.'
    example: paddle.Tensor.geometric_(Tensor([50],"float32"), 0.4, )
  - api: [paddle.Tensor.__getitem__, paddle.Tensor.__setitem__]
    device: cpu
    category: [paddle_crash, timeout]
    config: slice\([^)]*,-\d+\)
    reason: A negative step beside an index tensor dies with SIGSEGV.
    example: paddle.Tensor.__getitem__(Tensor([4, 5],"float32"), tuple(slice(None,None,-1),Tensor([3],"int64")))
  - api: paddle.Tensor.__getitem__
    device: cpu
    stage: backward
    config: tuple\(None,Tensor
    reason: With None before an index tensor, backward gives a wrong gradient and writes outside it, which kills or hangs the process.
    example: paddle.Tensor.__getitem__(Tensor([4, 5],"float32"), tuple(None,Tensor([6],"int64"),None))
  - api: paddle.Tensor.__getitem__
    device: cpu
    category: [paddle_crash, timeout]
    config: ^[^,]*Tensor\(\[0,
    reason: An index into an axis of size 0 dies with SIGSEGV instead of raising.
    example: paddle.Tensor.__getitem__(Tensor([0, 3],"float32"), list[list[1,2],list[0,1]])
  - api: paddle.Tensor.__getitem__
    device: cpu
    mode: cinn_vs_dygraph
    stage: compare backward
    symptom: value
    reason: Under prim the gradient of a single element is 1, whatever the upstream gradient is.
    example: paddle.Tensor.__getitem__(Tensor([3],"float32"), 1)
  - api: [paddle.Tensor.__getitem__, paddle.diag, paddle.Tensor.diag, paddle.unbind, paddle.Tensor.unbind]
    dtype: complex*
    device: cpu
    mode: cinn_vs_dygraph
    category: paddle_error
    error: Check data type error
    reason: Under prim a complex input raises, because the decomposition uses operators that reject it.
    example: paddle.unbind(Tensor([2, 3],"complex64"))
  - api: paddle.Tensor.__getitem__
    device: cpu
    mode: [static_vs_dygraph, cinn_vs_dygraph]
    category: paddle_error
    error: but got ellipsis|must have the same data type
    reason: In static mode, index tensors of different dtypes, or an Ellipsis beside a mask, raise; dygraph takes them.
    example: paddle.Tensor.__getitem__(Tensor([4, 5, 6],"float32"), tuple(Tensor([3],"int64"),Ellipsis,Tensor([6],"bool")))
  - api: [paddle.histogram, paddle.Tensor.histogram]
    device: cpu
    symptom: dtype
    reason: The counts of an empty input have its dtype; right is int64.
    example: paddle.histogram(Tensor([0],"float32"), 4, )
  - api: [paddle.histogram, paddle.Tensor.histogram]
    device: cpu
    profile: [huge, extreme_integers]
    error: range of
    reason: A finite range that float32, or the integer dtype, cannot hold is refused; right is the counts.
    example: paddle.histogram(Tensor([9],"float64"), 4, )
  - api: [paddle.histogram_bin_edges, paddle.Tensor.histogram_bin_edges]
    device: cpu
    stage: compare forward
    profile: tiny
    reason: A range narrower than about 1e-8 is taken for empty and widened to [-0.5, 0.5]; right is the range of the data.
    example: paddle.histogram_bin_edges(Tensor([9],"float32"), 4, )
  - api: paddle.histogram_bin_edges
    device: cpu
    mode: [static_vs_dygraph, cinn_vs_dygraph]
    error: pir.Value
    reason: Static mode rejects every input, since the type check does not know graph values.
    example: paddle.histogram_bin_edges(Tensor([9],"float32"), 4, )
  - api: [paddle.histogramdd, paddle.Tensor.histogramdd]
    device: cpu
    stage: compare forward
    profile: tiny
    reason: Points within about 1e-8 of the last edge count as on it and move down a bin, so tiny data is binned wrongly.
    example: paddle.histogramdd(Tensor([9, 2],"float64"), 3, )
  - api: [paddle.histogramdd, paddle.Tensor.histogramdd]
    device: cpu
    error: bins list must be int
    reason: The documented list of edge tensors is refused; only a tuple works.
    example: paddle.histogramdd(Tensor([8, 2],"float32"), list[Tensor([3],"float32"),Tensor([4],"float32"),], )
  - api: [paddle.hypot, paddle.Tensor.hypot, paddle.Tensor.hypot_]
    device: cpu
    category: paddle_edge
    profile: [huge, '*inf*', extreme_integers]
    reason: 'The squares overflow: hypot(1e30, 5) is inf or NaN, and hypot(inf, 1) is NaN; 1e30 and inf are right.'
    example: paddle.hypot(Tensor([16],"float32"), Tensor([16],"float32"), )
  - api: paddle.incubate.graph_khop_sampler
    device: cpu
    category: [paddle_crash, paddle_error, torch_error]
    error: died|edges mismatch
    reason: Sampling two hops overruns its buffers, and crashes or reports an edge-count mismatch; right is the sampled edges.
    example: paddle.incubate.graph_khop_sampler(Tensor([20],"int64"), Tensor([7],"int64"), Tensor([3],"int64"), list[2,2,], )
  - api: paddle.incubate.nn.functional.fused_dropout_add
    device: cpu
    dtype: float64
    category: paddle_accuracy
    error: off by \S+e-(0[6-9]|1\d)
    reason: The factor 1 - p is computed in float32, so a float64 result has seven digits.
    example: paddle.incubate.nn.functional.fused_dropout_add(Tensor([3, 7],"float64"), Tensor([3, 7],"float64"), 0.3, False, "downscale_in_infer", )
  - api: paddle.incubate.nn.functional.fused_layer_norm
    device: cpu
    category: paddle_edge
    profile: offset
    reason: The variance is computed as E[x^2] - mean^2 in float32, so rows near 10,000 give NaN or errors of 10% where values near 1 are right.
    example: paddle.incubate.nn.functional.fused_layer_norm(Tensor([2, 20],"float32"), Tensor([20],"float32"), Tensor([20],"float32"), 1e-05, )
  - api: [paddle.incubate.nn.functional.fused_layer_norm, paddle.incubate.nn.functional.fused_rms_norm]
    device: cpu
    category: paddle_accuracy
    stage: compare forward
    config: ^(?!.*residual=Tensor).*\bbias=Tensor
    reason: 'Without a residual the bias is silently ignored: the result is norm(x) where norm(x + bias) is documented.'
    example: paddle.incubate.nn.functional.fused_layer_norm(Tensor([2, 20],"float32"), Tensor([20],"float32"), Tensor([20],"float32"), 1e-05, bias=Tensor([20],"float32"), )
  - api: [paddle.incubate.nn.functional.swiglu, paddle.nn.functional.swiglu]
    device: cpu
    category: paddle_edge
    stage: compare backward
    profile: huge
    reason: For a huge positive x the gradient of x is 0, where y times the upstream gradient is right.
    example: paddle.incubate.nn.functional.swiglu(Tensor([2, 6],"float32"), Tensor([2, 6],"float32"), )
  - api: [paddle.incubate.nn.functional.swiglu, paddle.nn.functional.swiglu]
    device: cpu
    category: paddle_edge
    stage: compare forward
    profile: huge
    symptom: nan
    reason: With both halves huge and a negative gate, the product overflows before it meets the sigmoid, giving NaN where 0 is right.
    example: paddle.incubate.nn.functional.swiglu(Tensor([3, 16],"float32"), )
  - api: [paddle.incubate.softmax_mask_fuse, paddle.nn.functional.scaled_dot_product_attention, paddle.compat.nn.functional.scaled_dot_product_attention, paddle.nn.functional.flash_attention.flash_attention, paddle.nn.functional.flash_attn_qkvpacked]
    device: cpu
    category: paddle_edge
    stage: compare forward
    profile: ['*nan*', '*inf*']
    symptom: nan
    reason: Softmax's clip at -64 swallows NaN, so a row with a NaN or +inf gives finite weights where NaN is right.
    example: paddle.incubate.softmax_mask_fuse(Tensor([1, 2, 8, 32],"float32"), Tensor([1, 1, 8, 32],"float32"), )
  - api: [paddle.index_fill*, paddle.Tensor.index_fill*]
    device: cpu
    stage: compare backward
    error: gradient of value
    reason: The gradient of a tensor value counts a repeated index once for each copy, though the place is filled once.
    example: paddle.index_fill(Tensor([4, 5],"float32"), Tensor([4],"int64"), 1, Tensor([],"float32"))
  - api: [paddle.index_select, paddle.Tensor.index_select, paddle.put_along_axis*, paddle.Tensor.put_along_axis*, paddle.scatter*, paddle.Tensor.scatter*]
    device: cpu
    profile: negative_indices
    reason: Forward takes a negative index, but backward does not wrap it, so the gradient is wrong and the heap may be corrupted.
    example: paddle.put_along_axis(Tensor([4, 5],"float32"), Tensor([4, 3],"int64"), Tensor([4, 3],"float32"), 1, )
  - api: [paddle.inner, paddle.Tensor.inner, paddle.kron, paddle.Tensor.kron]
    dtype: complex*
    device: cpu
    mode: [static_vs_dygraph, cinn_vs_dygraph]
    category: paddle_error
    stage: static
    reason: Static mode rejects the complex operands that dygraph takes.
    example: paddle.inner(Tensor([2, 3],"complex128"), Tensor([3],"complex128"), )
  - api: paddle.isin
    device: cpu
    category: paddle_edge
    profile: same_inf
    reason: With a large test_x an infinity is not found in it, as equality is tested by subtraction.
    example: paddle.isin(Tensor([50],"float64"), Tensor([70],"float64"), )
  - api: [paddle.kthvalue, paddle.Tensor.kthvalue, paddle.mode, paddle.Tensor.mode]
    device: cpu
    stage: compare backward
    config: \((x=)?Tensor\(\[\],
    reason: The gradient of a 0-D input is 1 whatever flows in; right is the upstream gradient.
    example: paddle.mode(Tensor([],"float64"), )
  - api: [paddle.lerp, paddle.Tensor.lerp, paddle.Tensor.lerp_]
    device: cpu
    category: paddle_accuracy
    stage: compare backward
    error: gradient of weight
    reason: A tensor weight gets no gradient; (y - x) times the upstream is right, as static mode with prim gives.
    example: paddle.lerp(Tensor([5],"float32"), Tensor([5],"float32"), Tensor([5],"float32"), )
  - api: paddle.lerp
    device: cpu
    mode: cinn_vs_dygraph
    error: expand_v2
    reason: The prim decomposition raises when weight has more dimensions than x and y.
    example: paddle.lerp(Tensor([3],"float32"), Tensor([2, 3],"float32"), Tensor([4, 2, 3],"float32"), )
  - api: [paddle.linalg.cond, paddle.Tensor.cond]
    device: cpu
    mode: [static_vs_dygraph, cinn_vs_dygraph]
    error: only support x is nonempty
    reason: Static mode rejects an empty batch, for which dygraph gives an empty result.
    example: paddle.linalg.cond(Tensor([0, 2, 2],"float32"), )
  - api: [paddle.linalg.cov, paddle.Tensor.cov, paddle.linalg.corrcoef, paddle.Tensor.corrcoef]
    device: cpu
    mode: accuracy
    category: paddle_edge
    profile: [offset, inf, huge]
    reason: 'Only one factor is centred, so a common offset destroys the result: 0.061 where -1.429 is right.'
    example: paddle.linalg.cov(Tensor([3, 7],"float64"), )
  - api: [paddle.linalg.cov, paddle.Tensor.cov]
    device: cpu
    mode: [static_vs_dygraph, cinn_vs_dygraph]
    error: data type of 'dtype' in cov
    reason: Static mode rejects the integer aweights that dygraph takes.
    example: paddle.linalg.cov(Tensor([2, 5],"float64"), aweights=Tensor([5],"int32"), )
  - api: paddle.linalg.det
    dtype: complex*
    device: cpu
    mode: accuracy
    category: paddle_edge
    profile: [tiny, huge]
    reason: A complex determinant that underflows is NaN instead of 0.
    example: paddle.linalg.det(Tensor([6, 6],"complex64"), )
  - api: [paddle.linalg.eig, paddle.Tensor.eig]
    device: cpu
    mode: accuracy
    category: paddle_edge
    profile: tiny
    reason: The eigenvectors of a tiny real matrix lose their imaginary parts.
    example: paddle.linalg.eig(Tensor([6, 6],"float64"), )
  - api: [paddle.linalg.eig, paddle.Tensor.eig]
    device: cpu
    mode: [static_vs_dygraph, cinn_vs_dygraph]
    stage: compare backward
    symptom: dtype
    reason: The static gradient of a real matrix is complex.
    example: paddle.linalg.eig(Tensor([3, 3],"float64"), )
  - api: [paddle.linalg.eigh, paddle.linalg.eigvalsh, paddle.Tensor.eigvalsh, paddle.linalg.eig, paddle.Tensor.eig, paddle.linalg.pinv, paddle.Tensor.pinv]
    device: cpu
    mode: accuracy
    stage: compare backward
    symptom: value
    config: (eig\w*\((x=)?Tensor\(\[\d+, \d+, \d|pinv\((x=)?Tensor\(\[\d+, \d+, \d.*True)
    reason: In a batch the eigenvalue terms of the gradient go to the wrong matrices; finite differences agree with the reference.
    example: paddle.linalg.eigvalsh(Tensor([2, 3, 3],"float64"), )
  - api: [paddle.linalg.householder_product, paddle.linalg.ormqr, paddle.linalg.matrix_exp, paddle.Tensor.householder_product, paddle.Tensor.ormqr]
    device: cpu
    mode: [accuracy, paddle_only, static_vs_dygraph, cinn_vs_dygraph]
    stage: dygraph backward
    error: modified by an inplace operation
    reason: Backward raises, because the forward pass overwrites a tensor that the gradient needs.
    example: paddle.linalg.householder_product(Tensor([5, 2],"float64"), Tensor([2],"float64"), )
  - api: paddle.linalg.lstsq
    device: cpu
    mode: accuracy
    symptom: shape
    error: 'out\[1\]: shape is \[0\]'
    reason: The gelsy driver returns no residuals, though they are documented for every tall matrix of full rank.
    example: paddle.linalg.lstsq(Tensor([5, 2],"float64"), Tensor([5, 3],"float64"), )
  - api: paddle.linalg.lu_solve
    device: cpu
    mode: accuracy
    stage: compare backward
    config: '"[TC]"'
    reason: With trans="T" the gradient of lu is wrong in every element.
    example: paddle.linalg.lu_solve(Tensor([3, 2],"float64"), Tensor([3, 3],"float64"), Tensor([3],"int32"), "T", )
  - api: paddle.linalg.lu_solve
    dtype: complex*
    device: cpu
    mode: accuracy
    stage: compare forward
    config: '"C"'
    reason: trans="C" solves with the transpose, without the conjugate.
    example: paddle.linalg.lu_solve(Tensor([3, 2],"complex128"), Tensor([3, 3],"complex128"), Tensor([3],"int32"), "C", )
  - api: [paddle.linalg.norm, paddle.Tensor.norm, paddle.linalg.vector_norm, paddle.linalg.matrix_norm, paddle.pdist, paddle.cdist, paddle.Tensor.cdist, paddle.nn.functional.pairwise_distance]
    device: cpu
    mode: accuracy
    stage: compare backward
    profile: tiny
    symptom: value
    reason: The gradient adds 1e-12 to the norm that it divides by, so that of a tiny vector is near 0 instead of near 1.
    example: paddle.linalg.vector_norm(Tensor([5],"float64"), )
  - api: [paddle.linalg.norm, paddle.Tensor.norm, paddle.linalg.vector_norm, paddle.linalg.matrix_norm, paddle.pdist, paddle.cdist, paddle.Tensor.cdist, paddle.nn.functional.pairwise_distance]
    dtype: [float64, complex128]
    device: cpu
    mode: [accuracy, paddle_only, static_vs_dygraph, cinn_vs_dygraph]
    stage: compare backward
    symptom: value
    error: off by \S+e-1[0-3]
    reason: The gradient adds 1e-12 to the norm that it divides by, which shows in the 12th digit of float64.
    example: paddle.linalg.vector_norm(Tensor([5],"float64"), 1, )
  - api: [paddle.linalg.norm, paddle.Tensor.norm, paddle.linalg.vector_norm, paddle.linalg.matrix_norm, paddle.pdist, paddle.cdist, paddle.Tensor.cdist, paddle.nn.functional.pairwise_distance]
    device: cpu
    mode: accuracy
    category: paddle_edge
    profile: ['*nan*', '*inf*']
    symptom: nan
    config: inf
    reason: The infinity norms skip NaN, and give a finite number.
    example: paddle.linalg.vector_norm(Tensor([3, 4],"float32"), math.inf, 1, )
  - api: [paddle.linalg.norm, paddle.Tensor.norm]
    device: cpu
    mode: accuracy
    category: paddle_edge
    profile: [huge, tiny]
    config: 1\],
    reason: The 2-norm of one element near 1e30 is infinite, and that of one near 1e-30 is 0, instead of that element.
    example: paddle.linalg.norm(Tensor([4, 1],"float32"), 2, 1, )
  - api: [paddle.linalg.norm, paddle.Tensor.norm, paddle.linalg.vector_norm, paddle.linalg.matrix_norm, paddle.pdist, paddle.nn.functional.pairwise_distance]
    device: cpu
    mode: cinn_vs_dygraph
    category: paddle_accuracy
    config: inf
    reason: 'The decomposed infinity norms omit the absolute value: -0.75 where 5.32 is right, and NaN gradients.'
    example: paddle.linalg.vector_norm(Tensor([6, 3],"float32"), math.inf, 1, )
  - api: [paddle.linalg.qr, paddle.Tensor.qr]
    device: cpu
    mode: [accuracy, paddle_only, static_vs_dygraph, cinn_vs_dygraph]
    stage: backward
    config: Tensor\(\[(\d+, )*0[,\]]
    reason: Backward raises or dies on a matrix with no elements, whose gradient is empty.
    example: paddle.linalg.qr(Tensor([0, 2],"float32"), )
  - api: [paddle.linalg.qr, paddle.Tensor.qr]
    device: cpu
    mode: accuracy
    category: paddle_edge
    profile: [huge, tiny]
    reason: Column norms overflow, so Q is NaN or not orthonormal for elements near 1e30.
    example: paddle.linalg.qr(Tensor([7, 3],"float32"), )
  - api: paddle.linalg.slogdet
    dtype: complex*
    device: cpu
    mode: accuracy
    stage: compare backward
    symptom: value
    reason: The gradient of a complex matrix is wrong in every element; finite differences agree with the reference.
    example: paddle.linalg.slogdet(Tensor([3, 3],"complex128"), )
  - api: [paddle.linalg.slogdet, paddle.compat.slogdet]
    device: cpu
    mode: accuracy
    category: paddle_edge
    profile: [huge, tiny]
    reason: The determinant is formed before its logarithm, which gives an infinity where 210.6 is right.
    example: paddle.linalg.slogdet(Tensor([3, 3],"float32"), )
  - api: paddle.linalg.solve
    device: cpu
    mode: cinn_vs_dygraph
    category: paddle_error
    error: cannot create std::vector larger than max_size
    reason: Symbolic shape inference raises when y is a vector, so the call cannot be compiled for CINN.
    example: paddle.linalg.solve(Tensor([2, 2],"float64"), Tensor([2],"float64"))
  - api: paddle.linalg.svd
    dtype: complex*
    device: cpu
    mode: accuracy
    stage: compare backward
    symptom: value
    reason: The gradient of a complex matrix that is not square is wrong in every element.
    example: paddle.linalg.svd(Tensor([3, 7],"complex128"), )
  - api: paddle.linalg.svd
    dtype: complex*
    device: cpu
    mode: [accuracy, paddle_only, static_vs_dygraph, cinn_vs_dygraph]
    stage: dygraph backward
    error: Broadcast dimension mismatch
    reason: Backward raises a broadcast error on a batch of complex matrices.
    example: paddle.linalg.svd(Tensor([2, 4, 4],"complex64"), )
  - api: [paddle.linalg.svd_lowrank, paddle.linalg.pca_lowrank, paddle.Tensor.svd_lowrank]
    device: cpu
    mode: [accuracy, paddle_only, static_vs_dygraph, cinn_vs_dygraph]
    category: paddle_crash
    stage: backward
    reason: Backward dies in the QR gradient, when only Q receives a gradient.
    example: paddle.linalg.svd_lowrank(Tensor([9, 7],"float64"), q=3, )
  - api: paddle.linalg.svdvals
    device: cpu
    mode: [accuracy, paddle_only, static_vs_dygraph, cinn_vs_dygraph]
    stage: dygraph backward
    error: dimension of Input
    reason: Backward raises a shape error on a batch of one matrix.
    example: paddle.linalg.svdvals(Tensor([1, 4, 3],"float32"), )
  - api: paddle.linalg.triangular_solve
    device: cpu
    mode: accuracy
    stage: compare backward
    config: unitriangular=True|\w+, \w+, True
    reason: With a lower unit triangle, the diagonal and the one above it get a gradient, though they are never read.
    example: paddle.linalg.triangular_solve(Tensor([3, 3],"float64"), Tensor([3, 2],"float64"), False, False, True, )
  - api: paddle.linalg.vector_norm
    device: cpu
    mode: accuracy
    stage: compare backward
    config: '(p=|, )0(\.0)?, '
    reason: The count of non-zero elements over several axes gets a gradient that is not zero, and varies from run to run.
    example: paddle.linalg.vector_norm(Tensor([2, 14, 5, 14],"complex128"), 0, list[1,3,], True, )
  - api: paddle.logaddexp
    device: cpu
    category: paddle_edge
    profile: '*inf*'
    symptom: nan
    reason: The same infinity in both gives NaN, not that infinity, and -inf in one makes the gradient of the other NaN.
    example: paddle.logaddexp(Tensor([6],"float32"), Tensor([6],"float32"), )
  - api: paddle.logaddexp
    device: cpu
    symptom: value
    config: '"float32"\), Tensor\(\[\],"float64"'
    reason: With a float32 tensor and a 0-D float64 one, the float64 result has seven digits.
    example: paddle.logaddexp(Tensor([9],"float32"), Tensor([],"float64"), )
  - api: [paddle.logcumsumexp, paddle.Tensor.logcumsumexp]
    device: cpu
    stage: compare forward
    profile: [nan, same_nan]
    reason: A NaN is skipped; it should make every later element NaN.
    example: paddle.logcumsumexp(Tensor([7],"float32"), )
  - api: [paddle.logcumsumexp, paddle.Tensor.logcumsumexp]
    device: cpu
    stage: compare backward
    profile: [huge, offset]
    config: \(Tensor\(\[\],
    reason: At a huge input the gradient is 1 whatever flows in; right is the upstream gradient.
    example: paddle.logcumsumexp(Tensor([],"float32"), -1, )
  - api: [paddle.logcumsumexp, paddle.Tensor.logcumsumexp]
    device: cpu
    stage: compare forward
    profile: [inf, same_inf, minus_inf_rows]
    reason: Leading -inf gives -3.4e38, and a second inf gives NaN; right is -inf and inf.
    example: paddle.logcumsumexp(Tensor([3, 4],"float32"), 1, )
  - api: [paddle.logsumexp, paddle.Tensor.logsumexp, paddle.special.logsumexp]
    device: cpu
    stage: compare forward
    profile: [inf, same_inf, minus_inf_rows]
    symptom: nan
    reason: NaN for a row that holds inf, or only -inf; right is inf and -inf.
    example: paddle.logsumexp(Tensor([3, 4],"float32"), 1, )
  - api: [paddle.masked_fill*, paddle.Tensor.masked_fill*]
    device: cpu
    stage: compare backward
    error: gradient of value
    reason: In dygraph the gradient of a tensor value is 0 or uninitialised, where it should be the sum of the masked upstream gradient.
    example: paddle.masked_fill(Tensor([4, 5],"float32"), Tensor([4, 1],"bool"), Tensor([],"float32"))
  - api: [paddle.matmul, paddle.Tensor.matmul, paddle.mm, paddle.Tensor.mm, paddle.Tensor.__matmul__]
    dtype: [int32, int64]
    device: cpu
    mode: accuracy
    stage: compare forward
    symptom: value
    reason: 'Integer matrices are multiplied in float32: a product near 1e18 is wrong from its 8th digit on.'
    example: paddle.matmul(Tensor([3, 7],"int64"), Tensor([7, 2],"int64"), )
  - api: [paddle.matmul, paddle.Tensor.matmul]
    dtype: complex*
    device: cpu
    mode: [accuracy, paddle_only, static_vs_dygraph, cinn_vs_dygraph]
    stage: dygraph backward
    error: Input dimension size should be equal
    reason: The gradient of a broadcast complex product with both operands transposed raises a rank error.
    example: paddle.matmul(Tensor([2, 1, 7, 3],"complex128"), Tensor([4, 5, 7],"complex128"), True, True, )
  - api: [paddle.matmul, paddle.Tensor.matmul]
    dtype: complex*
    device: cpu
    mode: [static_vs_dygraph, cinn_vs_dygraph]
    stage: compare backward
    symptom: dtype
    reason: The static gradient of the real operand of a complex product is complex.
    example: paddle.matmul(Tensor([2, 3],"complex64"), Tensor([3, 2],"float32"), )
  - api: [paddle.max, paddle.Tensor.max, paddle.min, paddle.Tensor.min]
    device: cpu
    category: timeout
    stage: backward
    reason: 'The CPU gradient takes time quadratic in the reduced size: 0.1 s for 8,000 elements, 0.4 s for 16,000, minutes for 400,000.'
    example: paddle.max(Tensor([400000],"float32"), )
  - api: paddle.maximum
    dtype: float32
    device: cpu
    category: paddle_accuracy
    stage: compare backward
    config: Tensor\(\[1\]
    reason: The gradient of a broadcast operand is summed one element at a time in float32, and is off by 0.3%.
    example: paddle.maximum(Tensor([9000000],"float32"), Tensor([1],"float32"), )
  - api: [paddle.maximum, paddle.minimum, paddle.logaddexp]
    device: cpu
    mode: cinn_vs_dygraph
    stage: compare backward
    symptom: shape
    reason: The prim gradient of a 0-D tensor has shape [1]; [] is right.
    example: paddle.maximum(Tensor([],"float32"), Tensor([],"float32"), )
  - api: [paddle.mean, paddle.Tensor.mean]
    dtype: [int32, int64]
    device: cpu
    stage: compare forward
    symptom: value
    reason: The mean of integers passes through float32, so its last digits are wrong (32939448 where 32939445 is right).
    example: paddle.mean(Tensor([2000],"int64"), )
  - api: [paddle.median, paddle.Tensor.median]
    device: cpu
    stage: compare backward
    profile: nan
    reason: With NaN in some rows, the gradient of other rows goes to elements that are not their median; right is 0 there.
    example: paddle.median(Tensor([5, 4, 3],"float32"), 1, )
  - api: [paddle.meshgrid, paddle.Tensor.meshgrid]
    device: cpu
    category: paddle_error
    error: should be larger than 1
    reason: With a single tensor, backward raises instead of passing the gradient through.
    example: paddle.meshgrid(Tensor([3],"float32"))
  - api: [paddle.multiplex, paddle.Tensor.multiplex]
    device: cpu
    stage: compare backward
    symptom: shape
    reason: With fewer indices than rows, the gradient has the shape of the output instead of the input.
    example: paddle.multiplex(list[Tensor([5, 2],"float32"),Tensor([5, 2],"float32")], Tensor([3, 1],"int32"))
  - api: paddle.nan_to_num
    dtype: float64
    device: cpu
    mode: [static_vs_dygraph, cinn_vs_dygraph]
    symptom: inf
    reason: Static mode rounds the largest float64 to float32, so inf stays inf; 1.8e308 is right.
    example: paddle.nan_to_num(Tensor([12],"float64"), )
  - api: [paddle.narrow, paddle.Tensor.narrow]
    device: cpu
    mode: [static_vs_dygraph, cinn_vs_dygraph]
    category: paddle_error
    error: no attribute 'strides'
    reason: In static mode it raises AttributeError, because a graph value has no strides.
    example: paddle.narrow(Tensor([3, 6],"float32"), 1, 2, 3)
  - api: ['paddle.nn.functional.*max_pool?d', 'paddle.nn.functional.lp_pool?d']
    device: cpu
    profile: inf, minus_inf_rows, huge
    reason: The maximum starts from -3.4e38, which a window of -inf (or of lower float64 values) then gives.
    example: paddle.nn.functional.max_pool2d(Tensor([1, 2, 4, 6],"float32"), 2, )
  - api: ['paddle.nn.functional.*max_pool?d', 'paddle.nn.functional.lp_pool?d']
    device: cpu
    profile: nan
    reason: A NaN in a window is dropped unless it comes last; the maximum should be NaN.
    example: paddle.nn.functional.max_pool1d(Tensor([1, 2, 9],"float32"), 3, )
  - api: paddle.nn.functional.*max_pool?d
    device: cpu
    category: paddle_crash, timeout
    profile: minus_inf_rows, nan, inf, huge
    reason: A window of only -inf or NaN gets the index -1, and backward writes there, corrupting the heap.
    example: paddle.nn.functional.adaptive_max_pool2d(Tensor([1, 2, 8, 8],"float64"), 4, )
  - api: paddle.nn.functional.adaptive_avg_pool3d
    device: cpu
    mode: [static_vs_dygraph, cinn_vs_dygraph]
    error: must be list of int
    reason: A Tensor output_size works in dygraph but raises in static mode.
    example: paddle.nn.functional.adaptive_avg_pool3d(Tensor([1, 2, 5, 5, 5],"float32"), Tensor([3],"int64"), )
  - api: paddle.nn.functional.affine_grid
    device: cpu
    symptom: nan
    config: \[\d+,\d+,(\d+,)*1,
    reason: With align_corners=True, an output axis of size 1 makes the whole grid NaN.
    example: paddle.nn.functional.affine_grid(Tensor([1, 2, 3],"float32"), list[1,1,1,3,], )
  - api: [paddle.nn.functional.avg_pool2d, paddle.nn.functional.avg_pool3d]
    device: cpu
    config: divisor_override=\d
    reason: divisor_override rescales the mean by the full kernel size, so a window that reaches into the padding gives more than sum / divisor.
    example: paddle.nn.functional.avg_pool2d(Tensor([1, 2, 5, 5],"float32"), 3, 2, 1, divisor_override=5, )
  - api: ['paddle.nn.functional.avg_pool?d', 'paddle.nn.functional.adaptive_avg_pool?d']
    dtype: float64
    device: cpu
    stage: backward
    symptom: value
    reason: Backward takes 1 / window size in float32, so float64 gradients are off by 3e-8.
    example: paddle.nn.functional.avg_pool1d(Tensor([1, 2, 7],"float64"), 3, )
  - api: paddle.nn.functional.avg_pool?d
    device: cpu
    symptom: value
    config: (?i)(same|list\[\d+,\d+,).*exclusive=False
    reason: With exclusive=False and more padding after than before (SAME included), the last window is divided by too few elements.
    example: paddle.nn.functional.avg_pool1d(Tensor([1, 2, 7],"float32"), 2, 2, "SAME", exclusive=False, )
  - api: ['paddle.nn.functional.avg_pool?d', 'paddle.nn.functional.max_pool?d']
    device: cpu
    symptom: shape
    config: ceil_mode=True
    reason: ceil_mode adds a last window that starts past the input, and fills it with NaN or -3.4e38; there should be no such window.
    example: paddle.nn.functional.max_pool1d(Tensor([1, 2, 5],"float32"), 2, 2, 1, ceil_mode=True, )
  - api: paddle.nn.functional.avg_pool?d
    device: cpu
    symptom: nan
    config: \b0[,\]].*"float
    reason: With an empty input and exclusive=False, a window of padding gives NaN instead of 0.
    example: paddle.nn.functional.avg_pool1d(Tensor([1, 2, 0],"float32"), 2, 1, 1, exclusive=False, )
  - api: paddle.nn.functional.batch_norm
    device: cpu
    stage: backward
    symptom: value
    config: ^(?!.*training=True).*use_global_stats=False
    reason: With training=False and use_global_stats=False, forward uses the batch statistics but backward treats them as constants.
    example: paddle.nn.functional.batch_norm(Tensor([7, 3],"float32"), Tensor([3],"float32"), Tensor([3],"float32"), Tensor([3],"float32"), Tensor([3],"float32"), use_global_stats=False, )
  - api: paddle.nn.functional.batch_norm
    dtype: float64
    device: cpu
    mode: cinn_vs_dygraph
    error: running_(mean|var) after
    reason: The decomposition takes 1 - momentum in float32, so float64 running statistics are off by 3e-8.
    example: paddle.nn.functional.batch_norm(Tensor([5, 3, 4],"float64"), Tensor([3],"float64"), Tensor([3],"float64"), Tensor([3],"float64"), Tensor([3],"float64"), training=True, momentum=0.1, )
  - api: paddle.nn.functional.batch_norm
    device: cpu
    dtype: float64
    stage: compare forward
    error: running_\w+ after the call.*off by \S+e-(0[6-9]|1\d)
    reason: The momentum is rounded to float32, so float64 running statistics have seven digits.
    example: paddle.nn.functional.batch_norm(Tensor([4, 3, 5],"float64"), Tensor([3],"float64"), Tensor([3],"float64"), training=True, data_format="NCL", )
  - api: [paddle.nn.functional.binary_cross_entropy_with_logits, paddle.nn.functional.sigmoid_focal_loss]
    device: cpu
    mode: accuracy
    stage: compare backward
    symptom: value
    error: logit=-?0\.0\b
    reason: 'At a logit of exactly 0 the gradient is off by 1: -0.5 where 0.5 is right.'
    example: paddle.nn.functional.binary_cross_entropy_with_logits(Tensor([6],"float32"), Tensor([6],"float32"), )
  - api: [paddle.nn.functional.binary_cross_entropy_with_logits, paddle.nn.functional.sigmoid_focal_loss]
    device: cpu
    mode: accuracy
    category: paddle_edge
    profile: '*inf*'
    symptom: nan
    reason: An infinite logit gives NaN, where the loss is 0 or infinite.
    example: paddle.nn.functional.sigmoid_focal_loss(Tensor([3, 7],"float32"), Tensor([3, 7],"float32"), reduction="none", )
  - api: [paddle.nn.functional.celu, paddle.nn.functional.elu, paddle.nn.functional.elu_, paddle.nn.functional.selu, paddle.nn.functional.hardtanh, paddle.nn.functional.rrelu, paddle.stanh, paddle.Tensor.stanh]
    dtype: float64
    device: cpu
    category: paddle_accuracy
    symptom: [value, float32-scalar]
    reason: 'Scalar settings are rounded to float32, so a float64 result has seven digits: hardtanh clips at 1.29999995; 1.3 is right.'
    example: paddle.nn.functional.selu(Tensor([9],"float64"), )
  - api: paddle.nn.functional.celu
    device: cpu
    category: paddle_edge
    stage: compare backward
    profile: [huge, near_100, offset]
    reason: The gradient at large positive x is NaN; 1 is right.
    example: paddle.nn.functional.celu(Tensor([6],"float32"), )
  - api: [paddle.nn.functional.celu, paddle.nn.functional.elu, paddle.nn.functional.elu_, paddle.nn.functional.selu]
    device: cpu
    category: paddle_edge
    stage: compare forward
    profile: tiny
    reason: 'exp(x) - 1 is taken for expm1: elu(-1e-30) is 0; -1e-30 is right.'
    example: paddle.nn.functional.elu(Tensor([6],"float32"), )
  - api: paddle.nn.functional.class_center_sample
    device: cpu
    mode: accuracy
    symptom: unrepeatable
    reason: The sampled centres differ between two runs after the same paddle.seed.
    example: paddle.nn.functional.class_center_sample(Tensor([4],"int64"), 50, 12, )
  - api: ['paddle.nn.functional.conv?d', 'paddle.nn.functional.conv?d_transpose']
    device: cpu
    category: paddle_accuracy
    config: (?i)same.*dilation=\S*[2-9]
    reason: SAME padding silently resets the dilation to 1.
    example: paddle.nn.functional.conv1d(Tensor([1, 2, 9],"float32"), Tensor([3, 2, 3],"float32"), padding="SAME", dilation=2, )
  - api: paddle.nn.functional.conv?d
    device: cpu
    stage: backward
    error: gradient of x
    config: \b0[,\]].*"float
    reason: With an empty kernel, the gradient of x is uninitialised memory instead of zeros.
    example: paddle.nn.functional.conv2d(Tensor([2, 3, 9, 9],"float32"), Tensor([4, 3, 0, 3],"float32"), )
  - api: paddle.nn.functional.cosine_embedding_loss
    device: cpu
    mode: accuracy
    category: paddle_edge
    profile: huge
    reason: Squared lengths overflow, so the loss is NaN where 0.278 is right.
    example: paddle.nn.functional.cosine_embedding_loss(Tensor([8, 3],"float32"), Tensor([8, 3],"float32"), Tensor([8],"int64"), )
  - api: paddle.nn.functional.cosine_similarity
    device: cpu
    mode: accuracy
    category: paddle_edge
    profile: huge
    reason: The product of squared lengths overflows, so the cosine is 3e12 where 0.256 is right.
    example: paddle.nn.functional.cosine_similarity(Tensor([4, 6],"float32"), Tensor([4, 6],"float32"), )
  - api: [paddle.nn.functional.cross_entropy, paddle.nn.functional.softmax_with_cross_entropy, paddle.nn.functional.npair_loss, paddle.nn.functional.adaptive_log_softmax_with_loss]
    device: cpu
    mode: accuracy
    category: paddle_edge
    profile: [near_100, huge, ties, '*inf*', '*nan*', offset, outside_domain]
    reason: Shifted logits are floored at -64, so the loss is about 64 where 159 is right, and NaN and infinities are lost.
    example: paddle.nn.functional.cross_entropy(Tensor([4, 6],"float32"), Tensor([4],"int64"), )
  - api: paddle.nn.functional.ctc_loss
    device: cpu
    mode: accuracy
    category: paddle_edge
    profile: [near_100, huge, '*inf*']
    reason: 'Probabilities underflow before their logarithm is taken: the loss is 97.8 where 137.1 is right.'
    example: paddle.nn.functional.ctc_loss(Tensor([9, 3, 5],"float32"), Tensor([3, 4],"int32"), Tensor([3],"int64"), Tensor([3],"int64"), )
  - api: paddle.nn.functional.dropout
    device: cpu
    category: paddle_error
    error: num_col_dims
    reason: A vector raises in inference with downscale_in_infer; x * (1 - p) is right.
    example: paddle.nn.functional.dropout(Tensor([7],"float32"), 0.25, training=False, mode="downscale_in_infer", )
  - api: paddle.nn.functional.embedding
    device: cpu
    stage: backward
    config: padding_idx=-?\d.*sparse=True
    reason: With sparse=True the row of padding_idx gets a gradient, though it is documented as never updated.
    example: paddle.nn.functional.embedding(Tensor([5],"int64"), Tensor([7, 3],"float32"), padding_idx=2, sparse=True, )
  - api: paddle.nn.functional.flash_attention.flash_attention
    device: cpu
    category: paddle_accuracy
    config: softmax_scale=\d
    reason: The fallback ignores softmax_scale, and scales the scores by 1/sqrt(head_dim).
    example: paddle.nn.functional.flash_attention.flash_attention(Tensor([1, 6, 2, 8],"float32"), Tensor([1, 6, 2, 8],"float32"), Tensor([1, 6, 2, 8],"float32"), softmax_scale=0.75, )
  - api: [paddle.nn.functional.flash_attn_qkvpacked, paddle.nn.functional.flash_attention.flash_attention]
    device: cpu
    category: paddle_error
    error: Input\(X\) and Input\(Y\) has error dim
    reason: The fallback does not repeat key heads, so it raises on the grouped-query layout that flash_attn_qkvpacked documents.
    example: paddle.nn.functional.flash_attn_qkvpacked(Tensor([1, 6, 4, 2, 8],"float32"), )
  - api: paddle.nn.functional.fold
    device: cpu
    error: calculated number of
    reason: The documented padding (top, left, bottom, right) is read as if bottom equalled top and right equalled left, so a valid call raises.
    example: paddle.nn.functional.fold(Tensor([1, 4, 12],"float32"), list[3,4,], 2, paddings=list[0,0,1,1,], )
  - api: paddle.nn.functional.fractional_max_pool?d
    device: cpu
    profile: ordinary
    symptom: value
    config: (, |random_u=)0\.6,
    reason: Where random_u times the step is whole, float32 rounding starts the last window one short (4 for 5), so the last row is never pooled.
    example: paddle.nn.functional.fractional_max_pool2d(Tensor([1, 3, 7, 7],"float32"), 4, 2, 0.6, )
  - api: paddle.nn.functional.gaussian_nll_loss
    device: cpu
    mode: [accuracy, paddle_only, static_vs_dygraph, cinn_vs_dygraph]
    stage: compare backward
    error: gradient of variance
    reason: The variance gets no gradient in dygraph, though it is documented as an output of the network.
    example: paddle.nn.functional.gaussian_nll_loss(Tensor([4],"float32"), Tensor([4],"float32"), Tensor([4],"float32"), )
  - api: paddle.nn.functional.gelu
    dtype: float64
    device: cpu
    mode: cinn_vs_dygraph
    stage: compare backward
    reason: The prim gradient uses float32 constants, so a float64 gradient has seven digits.
    example: paddle.nn.functional.gelu(Tensor([9],"float64"), )
  - api: paddle.nn.functional.grid_sample
    device: cpu
    profile: grid_on_borders
    error: gradient of grid
    config: border
    reason: With border padding, a place exactly on an axis of size 1 gets a gradient along it, where the result is constant.
    example: paddle.nn.functional.grid_sample(Tensor([1, 2, 1, 4, 3],"float32"), Tensor([1, 3, 3, 3, 3],"float32"), "bilinear", "border", False, )
  - api: [paddle.nn.functional.group_norm, paddle.group_norm]
    device: cpu
    stage: backward
    error: gradient of x
    config: ^(?!(.*Tensor\(){3})(?!.*weight=Tensor)
    reason: Without a weight, the gradient of x is wrong everywhere; with a weight of ones it is right.
    example: paddle.nn.functional.group_norm(Tensor([2, 6, 5],"float32"), 3, )
  - api: [paddle.nn.functional.group_norm, paddle.group_norm]
    device: cpu
    stage: backward
    profile: zeros_in_others, same_zeros, tiny
    symptom: value
    error: gradient of (x|weight)
    reason: Backward recovers the normalised input by dividing by the weight, so the gradient of x is wrong where a weight is 0 and loses digits where it is small.
    example: paddle.nn.functional.group_norm(Tensor([2, 6, 5],"float32"), 3, weight=Tensor([6],"float32"), bias=Tensor([6],"float32"), )
  - api: [paddle.nn.functional.group_norm, paddle.group_norm]
    device: cpu
    stage: backward
    symptom: value
    error: gradient of (x|weight).*differ \(0\.\d%\)
    reason: Backward divides by the weight, so among hundreds of channels one with a weight near 0 loses digits of its gradients (1e-4 where 1e-6 is possible).
    example: paddle.nn.functional.group_norm(Tensor([4, 2048, 4, 8],"float32"), 32, weight=Tensor([2048],"float32"), bias=Tensor([2048],"float32"), )
  - api: [paddle.nn.functional.group_norm, paddle.group_norm]
    device: cpu
    stage: backward
    symptom: nan
    config: \b0[,\]]
    reason: With an empty spatial axis the weight gets a NaN gradient instead of zeros.
    example: paddle.nn.functional.group_norm(Tensor([2, 6, 0],"float32"), 3, weight=Tensor([6],"float32"), bias=Tensor([6],"float32"), )
  - api: [paddle.nn.functional.group_norm, paddle.group_norm]
    device: cpu
    profile: offset
    reason: The variance is the mean square less the squared mean, which cancels when the values share a large offset, so the result is wholly wrong.
    example: paddle.nn.functional.group_norm(Tensor([2, 6, 5],"float32"), 3, weight=Tensor([6],"float32"), bias=Tensor([6],"float32"), )
  - api: paddle.nn.functional.gumbel_softmax
    device: cpu
    category: paddle_accuracy
    stage: compare backward
    reason: 'The gradient lacks the factor 1 / temperature: 0.224; 0.448 is right.'
    example: paddle.nn.functional.gumbel_softmax(Tensor([4, 3],"float64"), 0.5, )
  - api: paddle.nn.functional.hardshrink
    device: cpu
    category: paddle_edge
    stage: compare forward
    profile: ties
    reason: x equal to the threshold is kept; the docstring gives 0.
    example: paddle.nn.functional.hardshrink(Tensor([6],"float32"), )
  - api: [paddle.nn.functional.hinge_embedding_loss, paddle.nn.functional.margin_ranking_loss]
    device: cpu
    mode: accuracy
    category: paddle_edge
    profile: ['*nan*', same_inf]
    symptom: nan
    reason: relu turns NaN into 0, so the loss is finite where NaN is right.
    example: paddle.nn.functional.margin_ranking_loss(Tensor([6],"float32"), Tensor([6],"float32"), Tensor([6],"float32"), )
  - api: paddle.nn.functional.hsigmoid_loss
    device: cpu
    mode: accuracy
    stage: compare forward
    error: off by 0\.693
    reason: A path shorter than the longest is charged log 2 for the node that it lacks.
    example: paddle.nn.functional.hsigmoid_loss(Tensor([12, 3],"float32"), Tensor([12, 1],"int64"), 3, Tensor([2, 3],"float32"), )
  - api: paddle.nn.functional.hsigmoid_loss
    device: cpu
    mode: accuracy
    category: paddle_edge
    profile: [near_100, huge, ties, '*inf*', offset, outside_domain]
    reason: Logits are clipped at 40, so the loss is 115.25 where 136.5 is right.
    example: paddle.nn.functional.hsigmoid_loss(Tensor([7, 3],"float32"), Tensor([7, 1],"int64"), 4, Tensor([3, 3],"float32"), )
  - api: paddle.nn.functional.hsigmoid_loss
    device: cpu
    mode: [accuracy, paddle_only, static_vs_dygraph, cinn_vs_dygraph]
    category: paddle_crash
    stage: backward
    config: 'True'
    reason: The process dies when the sparse gradient of the weight is made or read.
    example: paddle.nn.functional.hsigmoid_loss(Tensor([3, 4],"float64"), Tensor([3],"int64"), 5, Tensor([4, 4],"float64"), Tensor([4, 1],"float64"), Tensor([3, 2],"int64"), Tensor([3, 2],"int64"), True, )
  - api: [paddle.nn.functional.instance_norm, paddle.nn.functional.batch_norm]
    device: cpu
    stage: backward
    symptom: missing
    reason: Given only one of weight and bias, that one gets no gradient.
    example: paddle.nn.functional.batch_norm(Tensor([4, 3, 5],"float32"), Tensor([3],"float32"), Tensor([3],"float32"), bias=Tensor([3],"float32"), training=True, )
  - api: [paddle.nn.functional.instance_norm, paddle.nn.functional.group_norm, paddle.nn.functional.normalize]
    device: cpu
    profile: huge
    reason: The sum of squares overflows on huge values, giving NaN or 0 where the result is of order 1.
    example: paddle.nn.functional.normalize(Tensor([1],"float32"), axis=0, )
  - api: [paddle.nn.functional.interpolate, paddle.nn.functional.upsample]
    dtype: float64
    device: cpu
    symptom: value
    error: off by \S+e-(0[5-9]|1\d),
    reason: Sampling positions and weights are computed in float32, so float64 results are off by 1e-6.
    example: paddle.nn.functional.interpolate(Tensor([1, 2, 7],"float64"), list[10,], mode="linear", )
  - api: [paddle.nn.functional.interpolate, paddle.nn.functional.upsample]
    device: cpu
    symptom: value
    error: \(\w+ \[\d+, [\d, ]*\b1[,\]]|gradient of x
    config: (list\[|tuple\(|,)1,|scale_factor=(?!None)
    reason: An output axis of size 1 samples the first pixel instead of the centre.
    example: paddle.nn.functional.interpolate(Tensor([1, 2, 6, 5],"float32"), list[4,1,], mode="bicubic", )
  - api: [paddle.nn.functional.interpolate, paddle.nn.functional.upsample]
    device: cpu
    config: (?=.*"area")(?=.*WC")
    reason: Area mode ignores a channels-last data_format and resizes the wrong axes.
    example: paddle.nn.functional.interpolate(Tensor([1, 7, 3],"float32"), list[4,], mode="area", data_format="NWC", )
  - api: [paddle.nn.functional.interpolate, paddle.nn.functional.upsample]
    dtype: float16
    device: cpu
    stage: backward
    symptom: value
    reason: Backward accumulates in float16, so gradients of enlarged images are off by up to 3%.
    example: paddle.nn.functional.interpolate(Tensor([1, 4, 2, 2],"float16"), list[40,40,], mode="bilinear", )
  - api: [paddle.nn.functional.interpolate, paddle.nn.functional.upsample]
    device: cpu
    mode: [static_vs_dygraph, cinn_vs_dygraph]
    error: does not match the type of data
    reason: A float64 Tensor scale_factor works in dygraph but raises in static mode.
    example: paddle.nn.functional.interpolate(Tensor([1, 2, 4, 4],"float32"), scale_factor=Tensor([2],"float64"), )
  - api: paddle.nn.functional.kl_div
    dtype: float64
    device: cpu
    mode: [static_vs_dygraph, cinn_vs_dygraph]
    symptom: value
    config: batchmean
    reason: Static mode divides by the batch size in float32, so a float64 loss is right to 8 digits.
    example: paddle.nn.functional.kl_div(Tensor([3, 4],"float64"), Tensor([3, 4],"float64"), "batchmean", )
  - api: [paddle.nn.functional.label_smooth, paddle.nn.functional.cross_entropy]
    dtype: float64
    device: cpu
    mode: accuracy
    symptom: value
    error: off by \S+e-(0[7-9]|10)
    config: label_smooth(\(|ing=0\.\d*[1-9])
    reason: Smoothed labels are computed in float32, so a float64 result is off by 1e-8 where 1e-16 is possible.
    example: paddle.nn.functional.cross_entropy(Tensor([6, 3],"float64"), Tensor([6],"int64"), label_smoothing=0.25, )
  - api: paddle.nn.functional.leaky_relu
    device: cpu
    category: paddle_edge
    profile: [inf, minus_inf_rows]
    config: '[ =]0(\.0)?,'
    reason: With a slope of 0, -inf stays -inf; 0 times it is NaN, and the limit is 0.
    example: paddle.nn.functional.leaky_relu(Tensor([6],"float32"), 0, )
  - api: paddle.nn.functional.log_sigmoid
    device: cpu
    category: paddle_edge
    profile: [inf, minus_inf_rows]
    reason: log_sigmoid(-inf) is NaN; -inf is right.
    example: paddle.nn.functional.log_sigmoid(Tensor([6],"float32"), )
  - api: paddle.nn.functional.log_softmax
    device: cpu
    category: paddle_edge
    profile: [inf, minus_inf_rows, huge, near_100]
    reason: 'The result is floored near -64: [100, 0, -100] gives [0, -64, -64]; [0, -100, -200] is right.'
    example: paddle.nn.functional.log_softmax(Tensor([2, 6],"float32"), )
  - api: paddle.nn.functional.lp_pool?d
    dtype: float64
    device: cpu
    symptom: value
    reason: Powers are taken in float32, so float64 results are off by 1e-7.
    example: paddle.nn.functional.lp_pool1d(Tensor([1, 2, 7],"float64"), 2, 3, )
  - api: paddle.nn.functional.lp_pool?d
    device: cpu
    config: -math\.inf
    reason: norm_type=-inf gives 1 everywhere instead of the minimum, although inf gives the maximum.
    example: paddle.nn.functional.lp_pool2d(Tensor([1, 2, 4, 4],"float32"), -math.inf, 2, )
  - api: [paddle.nn.functional.margin_ranking_loss, paddle.nn.functional.triplet_margin_loss, paddle.nn.functional.triplet_margin_with_distance_loss]
    device: cpu
    mode: [static_vs_dygraph, cinn_vs_dygraph]
    symptom: float32-scalar
    reason: Static mode rounds the margin to float32, so a float64 loss is right to 8 digits.
    example: paddle.nn.functional.margin_ranking_loss(Tensor([6],"float64"), Tensor([6],"float64"), Tensor([6],"float64"), 0.1, )
  - api: paddle.nn.functional.max_pool?d
    device: cpu
    config: (?i)same.*True
    reason: With return_mask=True, SAME padding is treated as no padding.
    example: paddle.nn.functional.max_pool2d(Tensor([1, 2, 5, 5],"float32"), 2, 2, "SAME", return_mask=True, )
  - api: paddle.nn.functional.max_pool?d
    device: cpu
    error: Paddings size
    reason: With return_mask=True, the documented padding of two amounts for each axis raises.
    example: paddle.nn.functional.max_pool2d(Tensor([1, 2, 5, 5],"float32"), 2, 2, list[0,1,1,0,], return_mask=True, )
  - api: paddle.nn.functional.maxout
    device: cpu
    category: paddle_edge
    profile: [huge, minus_inf_rows, inf, nan]
    reason: 'The maximum starts from -3.4e38 and skips NaN: -inf and NaN are right where a group holds only -inf, or a NaN.'
    example: paddle.nn.functional.maxout(Tensor([1, 4, 2, 2],"float64"), 2, )
  - api: paddle.nn.functional.nll_loss
    device: cpu
    mode: [accuracy, paddle_only, static_vs_dygraph, cinn_vs_dygraph]
    category: paddle_crash
    reason: In a sum or a mean, an ignored label makes the forward pass write past its result, into the heap.
    example: paddle.nn.functional.nll_loss(Tensor([6, 3, 6, 6],"float64"), Tensor([6, 6, 6],"int64"), )
  - api: paddle.nn.functional.normalize
    dtype: float64
    device: cpu
    stage: backward
    symptom: value
    reason: The gradient of the norm adds epsilon to its denominator, so float64 gradients of small rows are off by 1e-12 / norm.
    example: paddle.nn.functional.normalize(Tensor([3, 5],"float64"), )
  - api: paddle.nn.functional.normalize
    dtype: float64
    device: cpu
    symptom: value
    config: p=(?!2,)|\), \d
    reason: The exponents p and 1 / p are rounded to float32, so float64 results are off by 1e-7.
    example: paddle.nn.functional.normalize(Tensor([3, 5],"float64"), p=3, )
  - api: paddle.nn.functional.poisson_nll_loss
    device: cpu
    mode: accuracy
    stage: compare backward
    symptom: nan
    error: gradient of label
    reason: With full=True the gradient of a label of 0 is NaN, from the Stirling term that is not used there.
    example: paddle.nn.functional.poisson_nll_loss(Tensor([12],"float32"), Tensor([12],"float32"), full=True, )
  - api: [paddle.nn.functional.relu, paddle.nn.functional.relu_]
    device: cpu
    category: paddle_edge
    profile: nan
    reason: relu(NaN) is 0; NaN is right.
    example: paddle.nn.functional.relu(Tensor([6],"float32"), )
  - api: [paddle.nn.functional.scaled_dot_product_attention, paddle.compat.nn.functional.scaled_dot_product_attention, paddle.nn.functional.flash_attention.flash_attention, paddle.nn.functional.flash_attn_qkvpacked]
    device: cpu
    category: paddle_edge
    stage: compare forward
    profile: [huge, offset, near_100]
    config: (?i)causal=True
    reason: The causal mask adds -1e4 instead of -inf, so with larger scores a query takes the value of a later key.
    example: paddle.nn.functional.scaled_dot_product_attention(Tensor([1, 6, 2, 8],"float32"), Tensor([1, 6, 2, 8],"float32"), Tensor([1, 6, 2, 8],"float32"), is_causal=True, )
  - api: [paddle.nn.functional.scaled_dot_product_attention, paddle.compat.nn.functional.scaled_dot_product_attention, paddle.nn.functional.flash_attention.flash_attention, paddle.nn.functional.flash_attn_qkvpacked]
    device: cpu
    category: paddle_edge
    stage: compare backward
    profile: [huge, offset, near_100]
    symptom: value
    reason: Softmax clips its shifted scores at -64, so weights that should vanish are 1.6e-28, and a huge query makes the gradient of key about 1e4 where 0 is right.
    example: paddle.nn.functional.scaled_dot_product_attention(Tensor([1, 6, 2, 8],"float32"), Tensor([1, 6, 2, 8],"float32"), Tensor([1, 6, 2, 8],"float32"), )
  - api: paddle.nn.functional.scaled_dot_product_attention
    device: cpu
    category: paddle_accuracy
    config: scale=0(\.0)?,
    reason: scale=0.0 is taken for None, so scores are scaled by 1/sqrt(head_dim) and the weights are not uniform.
    example: paddle.nn.functional.scaled_dot_product_attention(Tensor([1, 6, 2, 8],"float32"), Tensor([1, 6, 2, 8],"float32"), Tensor([1, 6, 2, 8],"float32"), scale=0.0, )
  - api: paddle.nn.functional.silu
    device: cpu
    category: paddle_edge
    stage: compare backward
    profile: [huge, near_100]
    reason: The gradient at -100 is NaN; about 0 is right.
    example: paddle.nn.functional.silu(Tensor([6],"float32"), )
  - api: paddle.nn.functional.soft_margin_loss
    device: cpu
    mode: accuracy
    category: paddle_edge
    profile: [near_100, huge, offset]
    reason: exp overflows, so the loss is infinite where 35.6 is right.
    example: paddle.nn.functional.soft_margin_loss(Tensor([3, 7],"float32"), Tensor([3, 7],"float32"), )
  - api: [paddle.nn.functional.softmax, paddle.nn.functional.softmax_, paddle.Tensor.softmax, paddle.softmax, paddle.compat.nn.functional.softmax]
    device: cpu
    category: paddle_edge
    profile: [huge, near_100]
    reason: Logits are floored at 64 below the largest, so no probability is under 1.6e-28, even where 1e-90 is right.
    example: paddle.nn.functional.softmax(Tensor([34],"float64"), )
  - api: [paddle.nn.functional.softmax, paddle.nn.functional.softmax_, paddle.Tensor.softmax, paddle.softmax, paddle.compat.nn.functional.softmax]
    device: cpu
    category: paddle_edge
    profile: [inf, minus_inf_rows, nan]
    symptom: nan
    reason: A row with NaN or inf, or of nothing but -inf, gets finite probabilities; NaN is right.
    example: paddle.nn.functional.softmax(Tensor([5, 8],"float32"), )
  - api: paddle.nn.functional.softmax_with_cross_entropy
    device: cpu
    mode: accuracy
    stage: compare backward
    config: return_softmax=True
    reason: The gradient that flows into the returned softmax is dropped without an error.
    example: paddle.nn.functional.softmax_with_cross_entropy(Tensor([3, 4],"float32"), Tensor([3, 1],"int64"), return_softmax=True, )
  - api: paddle.nn.functional.softplus
    device: cpu
    category: paddle_edge
    stage: compare forward
    profile: offset
    reason: 'log(1 + exp(x)) is taken for log1p: a result of 4e-38 comes out as 0.'
    example: paddle.nn.functional.softplus(Tensor([6],"float64"), -1e-06, )
  - api: paddle.nn.functional.softshrink
    device: cpu
    category: paddle_edge
    profile: [inf, minus_inf_rows]
    reason: Infinities become NaN; they should pass through.
    example: paddle.nn.functional.softshrink(Tensor([6],"float32"), )
  - api: paddle.nn.functional.swish
    device: cpu
    category: paddle_edge
    stage: compare backward
    profile: huge
    reason: The gradient at huge positive x is 0; 1 is right.
    example: paddle.nn.functional.swish(Tensor([6],"float64"), )
  - api: paddle.nn.functional.thresholded_relu
    device: cpu
    category: paddle_edge
    profile: [inf, minus_inf_rows]
    reason: -inf becomes NaN; value is right.
    example: paddle.nn.functional.thresholded_relu(Tensor([6],"float32"), )
  - api: paddle.nn.functional.triplet_margin_with_distance_loss
    device: cpu
    mode: accuracy
    category: paddle_edge
    error: should be greater than 0
    reason: A NaN input raises an error about negative distances, instead of giving NaN.
    example: paddle.nn.functional.triplet_margin_with_distance_loss(Tensor([4, 3],"float32"), Tensor([4, 3],"float32"), Tensor([4, 3],"float32"), )
  - api: paddle.nn.quant.weight_quantize
    device: cpu
    category: paddle_accuracy
    config: 'Tensor\(\[0, '
    reason: 'With no rows the scale is returned uninitialised: it holds whatever was in memory, such as NaN, rather than 0.'
    example: paddle.nn.quant.weight_quantize(Tensor([0, 512],"float16"), "weight_only_int8", 80, )
  - api: [paddle.normal, paddle.log_normal]
    device: cpu
    category: paddle_error
    error: reshape> returned a result
    reason: With numpy 2.4 a vector mean and std raise, as their shape tensor of one element is read as a scalar.
    example: paddle.normal(Tensor([4],"float32"), Tensor([4],"float32"), )
  - api: paddle.pdist
    device: cpu
    mode: cinn_vs_dygraph
    stage: compare backward
    symptom: nan
    reason: The decomposed gradient is NaN everywhere for p below 2, from the zero distance of each row to itself.
    example: paddle.pdist(Tensor([4, 3],"float32"), 1.5, )
  - api: paddle.polygamma
    device: cpu
    category: paddle_edge
    profile: [huge, inf]
    reason: polygamma(3e30, 1) is 0, and NaN at inf; 3e-31 and 0 are right.
    example: paddle.polygamma(Tensor([6],"float32"), 1, )
  - api: [paddle.pow, paddle.Tensor.pow, paddle.Tensor.__pow__]
    dtype: float64
    device: cpu
    category: paddle_accuracy
    symptom: [value, float32-scalar]
    config: \), (y=)?-?\d+\.\d\d*[1-9]|\), (y=)?-?\d+\.[1-46-9],
    reason: A fractional exponent is rounded to float32, so a float64 result has seven digits.
    example: paddle.pow(Tensor([9],"float64"), 2.7, )
  - api: [paddle.pow, paddle.Tensor.pow, paddle.Tensor.__pow__]
    dtype: complex*
    device: cpu
    category: paddle_accuracy
    stage: compare backward
    reason: With a tensor exponent, complex gradients are wrong (1.77-6.18j; finite differences give -4.90-4.17j).
    example: paddle.pow(Tensor([5],"complex128"), Tensor([5],"complex128"), )
  - api: [paddle.pow, paddle.Tensor.pow, paddle.Tensor.__pow__, paddle.Tensor.pow_]
    device: cpu
    category: paddle_edge
    profile: [inf, minus_inf_rows]
    symptom: inf
    reason: (-inf) ** 3 is inf; -inf is right.
    example: paddle.pow(Tensor([16],"float32"), 3, )
  - api: [paddle.pow, paddle.Tensor.pow, paddle.Tensor.__pow__]
    device: cpu
    category: paddle_edge
    profile: large_powers
    reason: 'Integer powers pass through float64: 7 ** 22 is 3909821048582988288; 3909821048582988049 is right.'
    example: paddle.pow(Tensor([4],"int64"), Tensor([4],"int64"), )
  - api: [paddle.prod, paddle.Tensor.prod]
    dtype: complex*
    device: cpu
    stage: compare backward
    reason: The complex gradient lacks the conjugate of the other factors.
    example: paddle.prod(Tensor([3, 2],"complex128"), 0, )
  - api: [paddle.prod, paddle.Tensor.prod]
    device: cpu
    stage: compare backward
    profile: [zeros, zero_rows, tiny]
    symptom: nan
    reason: The gradient at a zero element is NaN; right is the product of the others.
    example: paddle.prod(Tensor([5],"float32"), )
  - api: [paddle.put_along_axis*, paddle.Tensor.put_along_axis*]
    device: cpu
    mode: accuracy
    stage: compare backward
    symptom: shape
    reason: When values is larger than indices, its gradient has the shape of indices instead of its own.
    example: paddle.put_along_axis(Tensor([4, 5],"float32"), Tensor([2, 2],"int64"), Tensor([3, 4],"float32"), 1, "add", True, False)
  - api: [paddle.put_along_axis*, paddle.Tensor.put_along_axis*, paddle.scatter_reduce, paddle.Tensor.scatter_reduce]
    device: cpu
    category: paddle_edge
    stage: compare backward
    config: '"(mul|multiply|prod)"'
    reason: The gradient of a product divides by its factors, so it is NaN at a zero where it should be the product of the others.
    example: paddle.put_along_axis(Tensor([5, 5],"float64"), Tensor([5, 4],"int64"), Tensor([5, 4],"float64"), 1, "mul")
  - api: [paddle.put_along_axis*, paddle.Tensor.put_along_axis*, paddle.scatter_reduce, paddle.Tensor.scatter_reduce]
    device: cpu
    category: paddle_edge
    profile: '*nan*'
    config: '"am(ax|in)"'
    reason: amax and amin drop a NaN among the values instead of returning it.
    example: paddle.put_along_axis(Tensor([4, 5],"float32"), Tensor([4, 4],"int64"), Tensor([4, 4],"float32"), 1, "amax")
  - api: [paddle.put_along_axis*, paddle.Tensor.put_along_axis*]
    device: cpu
    mode: accuracy
    category: paddle_accuracy
    symptom: value
    config: Tensor\(\[1, \d+\],"int
    reason: Indices that are longer than arr along the axis are not broadcast, so only the first line is written.
    example: paddle.put_along_axis(Tensor([3, 5],"float32"), Tensor([1, 7],"int64"), Tensor([1, 7],"float32"), 1, "add")
  - api: [paddle.put_along_axis*, paddle.Tensor.put_along_axis*]
    device: cpu
    category: paddle_error
    error: type of data we are trying to retrieve
    reason: A Python number is not converted to the dtype of arr, so 0.1 cannot be put into a float64 tensor.
    example: paddle.put_along_axis(Tensor([3, 5],"float64"), Tensor([1, 2],"int64"), 0.1, 1)
  - api: [paddle.put_along_axis*, paddle.Tensor.put_along_axis*, paddle.scatter*, paddle.Tensor.scatter*]
    device: cpu
    mode: cinn_vs_dygraph
    stage: compare backward
    error: gradient of (values|updates)
    reason: Under prim the gradient of the values is wrong, and with a 0-D index has the wrong shape; dygraph agrees with finite differences.
    example: paddle.put_along_axis(Tensor([3, 5],"float32"), Tensor([3, 2],"int64"), Tensor([3, 2],"float32"), 1)
  - api: [paddle.quantile, paddle.Tensor.quantile, paddle.nanquantile, paddle.Tensor.nanquantile]
    device: cpu
    stage: compare forward
    profile: [inf, same_inf, minus_inf_rows]
    symptom: nan
    reason: An infinite neighbour turns the quantile into NaN; right is that infinity, or the finite value when its weight is 0.
    example: paddle.quantile(Tensor([2, 5],"float32"), 0.5, 1, )
  - api: [paddle.quantile, paddle.Tensor.quantile, paddle.nanquantile, paddle.Tensor.nanquantile]
    device: cpu
    symptom: shape
    config: (list\[|tuple\()[\d.]+,[\])]
    reason: A q of one element gives no leading dimension; the documented shape is [1].
    example: paddle.quantile(Tensor([9],"float32"), list[0.3,], )
  - api: [paddle.quantile, paddle.nanquantile, paddle.Tensor.quantile, paddle.Tensor.nanquantile]
    device: cpu
    mode: [static_vs_dygraph, cinn_vs_dygraph]
    dtype: float64
    symptom: [value, float32-scalar]
    profile: ordinary
    reason: Static mode rounds q to float32, so a float64 result has seven digits.
    example: paddle.quantile(Tensor([9],"float64"), 0.3, )
  - api: [paddle.repeat_interleave, paddle.Tensor.repeat_interleave]
    device: cpu
    category: paddle_error
    error: length of Input.RepeatsTensor
    reason: repeats of shape [1] raises, though it is documented to broadcast along the axis.
    example: paddle.repeat_interleave(Tensor([2, 3],"float32"), Tensor([1],"int64"), 1)
  - api: [paddle.repeat_interleave, paddle.Tensor.repeat_interleave]
    device: cpu
    mode: [static_vs_dygraph, cinn_vs_dygraph]
    category: paddle_error
    error: must be int, but got
    reason: In static mode an axis given as a tensor raises; dygraph takes it.
    example: paddle.repeat_interleave(Tensor([2, 3],"float32"), 2, Tensor([],"int32"))
  - api: [paddle.reshape*, paddle.Tensor.reshape*, paddle.roll, paddle.Tensor.roll, paddle.squeeze*, paddle.Tensor.squeeze*]
    device: cpu
    category: paddle_error
    error: returned a result with an exception set
    config: Tensor\(\[1\],"int
    reason: With numpy 2.4, an integer tensor of shape [1] given for a list of integers raises SystemError from Tensor.__index__.
    example: paddle.reshape(Tensor([2, 3],"float32"), Tensor([1],"int64"))
  - api: [paddle.round, paddle.Tensor.round]
    dtype: int*
    device: cpu
    category: paddle_accuracy
    reason: 'Negative decimals are ignored for integers: 13 stays 13; 10 is right.'
    example: paddle.round(Tensor([9],"int64"), -1, )
  - api: [paddle.scatter*, paddle.Tensor.scatter*]
    device: cpu
    mode: accuracy
    stage: compare backward
    error: gradient of updates
    reason: Rows of updates beyond the length of index get an uninitialised gradient instead of 0.
    example: paddle.scatter(Tensor([5, 2],"float32"), Tensor([2],"int64"), Tensor([4, 2],"float32"))
  - api: [paddle.searchsorted, paddle.Tensor.searchsorted, paddle.bucketize, paddle.Tensor.bucketize]
    device: cpu
    stage: compare forward
    profile: [inf, same_inf, minus_inf_rows]
    reason: -inf is placed at the end of the sequence; right is 0.
    example: paddle.bucketize(Tensor([8],"float32"), Tensor([3],"float32"), )
  - api: paddle.Tensor.set_
    device: cpu
    symptom: property
    error: the view reaches
    reason: A shape and stride that reach beyond the storage are accepted, so the tensor reads memory that it does not own.
    example: paddle.Tensor.set_(Tensor([3],"float32"), Tensor([6],"float32"), list[4], list[2])
  - api: paddle.Tensor.__setitem__
    device: cpu
    stage: compare backward
    error: gradient of value
    config: '"(bool|int32|int64)"'
    reason: Under a mask or an index tensor, the gradient of a broadcast value is 0 or uninitialised, where it should be the sum of the selected upstream gradient.
    example: paddle.Tensor.__setitem__(Tensor([4, 5],"float64"), tuple(Ellipsis,Tensor([2],"int64")), Tensor([4, 1],"float64"))
  - api: paddle.Tensor.__setitem__
    dtype: int64
    device: cpu
    stage: compare forward
    config: \d{16}
    reason: 'An int64 scalar passes through float64: 9007199254740993 is written as 9007199254740992.'
    example: paddle.Tensor.__setitem__(Tensor([3],"int64"), 1, 9007199254740993)
  - api: paddle.Tensor.__setitem__
    device: cpu
    mode: [static_vs_dygraph, cinn_vs_dygraph]
    stage: compare backward
    error: gradient of x
    reason: In static mode the places overwritten by a number keep their gradient instead of getting 0.
    example: paddle.Tensor.__setitem__(Tensor([3],"float32"), 1, 2.0)
  - api: [paddle.Tensor.__setitem__, paddle.index_put*, paddle.Tensor.index_put*]
    device: cpu
    mode: cinn_vs_dygraph
    stage: compare backward
    symptom: shape
    reason: Under prim the gradient of a broadcast value keeps the broadcast shape instead of being summed to its own.
    example: paddle.index_put(Tensor([4, 5],"float32"), tuple(Tensor([2],"int64"),), Tensor([],"float32"))
  - api: [paddle.Tensor.__setitem__, paddle.index_put*, paddle.Tensor.index_put*]
    device: cpu
    mode: cinn_vs_dygraph
    category: paddle_error
    error: Index holds the wrong type
    reason: Under prim, backward raises on a boolean index.
    example: paddle.index_put(Tensor([4, 5],"float32"), tuple(Tensor([4],"bool"),), Tensor([2, 5],"float32"))
  - api: [paddle.sign, paddle.Tensor.sign]
    dtype: complex*
    device: cpu
    category: paddle_accuracy
    stage: compare backward
    reason: The gradient of the complex x / |x| is 0; sgn gives the right one.
    example: paddle.sign(Tensor([7],"complex64"), )
  - api: paddle.signal.istft
    dtype: complex128
    device: cpu
    mode: [static_vs_dygraph, cinn_vs_dygraph]
    error: does not match the type of data|should be equal to expr
    reason: Static mode makes a float32 window for a complex128 input, and then raises. Under CINN, shape inference raises first.
    example: paddle.signal.istft(Tensor([5, 4],"complex128"), 8, )
  - api: [paddle.signal.stft, paddle.signal.istft]
    device: cpu
    mode: [static_vs_dygraph, cinn_vs_dygraph]
    error: has no len
    reason: Static mode raises on any window, because it calls len on it.
    example: paddle.signal.stft(Tensor([20],"float32"), 8, window=Tensor([8],"float32"), )
  - api: paddle.sinc
    device: cpu
    category: paddle_edge
    profile: [inf, minus_inf_rows, nan]
    reason: NaN and the infinities give 1; NaN is right.
    example: paddle.sinc(Tensor([6],"float32"), )
  - api: [paddle.sparse.add, paddle.sparse.multiply, paddle.sparse.divide]
    device: cpu
    stage: compare backward
    config: \(Tensor\(\[\d+, \d+, \d+\]
    reason: The gradient of a batched CSR tensor ignores the batch offset, so it is misplaced or uninitialised.
    example: paddle.sparse.multiply(Tensor([2, 4, 5],"float32"), Tensor([2, 4, 5],"float32"), )
  - api: [paddle.sparse.asinh, paddle.sparse.tan, paddle.sparse.tanh]
    device: cpu
    stage: compare backward
    profile: huge
    symptom: nan
    reason: The gradient at a huge input is NaN; right is about 0.
    example: paddle.sparse.asinh(Tensor([6, 7],"float32"), )
  - api: [paddle.sparse.deg2rad, paddle.sparse.rad2deg]
    dtype: float64
    device: cpu
    symptom: value
    reason: The constant is rounded to float32, so a float64 result is off by 1e-8.
    example: paddle.sparse.deg2rad(Tensor([4, 5],"float64"), )
  - api: [paddle.sparse.expm1, paddle.sparse.log1p]
    dtype: complex*
    device: cpu
    stage: compare forward
    profile: tiny
    reason: 'The real part of a tiny complex input is lost: 0 where it should be unchanged.'
    example: paddle.sparse.expm1(Tensor([4, 5],"complex64"), )
  - api: [paddle.sparse.multiply, paddle.sparse.divide, paddle.sparse.pow]
    dtype: float64
    device: cpu
    symptom: [float32-scalar, value]
    config: \), -?\d*\.\d+, \)
    reason: A Python scalar is rounded to float32, so a float64 result is off by 1e-8.
    example: paddle.sparse.multiply(Tensor([4, 5],"float64"), 0.1, )
  - api: ['paddle.sparse.nn.functional.conv?d', paddle.sparse.nn.functional.max_pool3d]
    device: cpu
    symptom: shape
    reason: 'SAME padding, padding for each side and ceil_mode are ignored or misread: shape [1, 3, 3, 2] where [1, 5, 5, 2] is right.'
    example: paddle.sparse.nn.functional.conv2d(Tensor([1, 5, 5, 2],"float32"), Tensor([3, 3, 2, 2],"float32"), padding="SAME", )
  - api: paddle.sparse.nn.functional.max_pool3d
    device: cpu
    profile: nan
    reason: A NaN in a window can be skipped; right is NaN.
    example: paddle.sparse.nn.functional.max_pool3d(Tensor([1, 4, 4, 4, 2],"float32"), 2, )
  - api: paddle.sparse.nn.functional.relu
    device: cpu
    stage: compare forward
    profile: nan
    reason: relu(NaN) is 0; right is NaN.
    example: paddle.sparse.nn.functional.relu(Tensor([4, 5],"float32"), )
  - api: paddle.sparse.nn.functional.subm_conv?d
    device: cpu
    symptom: shape
    reason: 'With a dilated or even kernel the result does not keep the input''s shape: [1, 3, 3, 2] where [1, 5, 5, 2] is right.'
    example: paddle.sparse.nn.functional.subm_conv2d(Tensor([1, 5, 5, 2],"float32"), Tensor([3, 3, 2, 2],"float32"), dilation=2, )
  - api: paddle.sparse.nn.functional.subm_conv?d
    device: cpu
    category: paddle_crash
    reason: A weight with the wrong number of input channels is not refused, and memory is overrun; right is an error.
    example: paddle.sparse.nn.functional.subm_conv2d(Tensor([1, 4, 4, 1],"float32"), Tensor([1, 3, 3, 2],"float32"), )
  - api: paddle.sparse.pow
    device: cpu
    stage: compare forward
    profile: [inf, same_inf, minus_inf_rows]
    reason: An odd power of -inf is inf; right is -inf.
    example: paddle.sparse.pow(Tensor([6, 7],"float32"), 3, )
  - api: paddle.sparse.sqrt
    device: cpu
    stage: compare forward
    profile: inf
    reason: sqrt(inf) is NaN; right is inf.
    example: paddle.sparse.sqrt(Tensor([6, 7],"float32"), )
  - api: paddle.sparse.subtract
    device: cpu
    category: [paddle_accuracy, paddle_crash]
    stage: backward
    reason: 'Backward writes the whole upstream gradient into the smaller gradient of y: wrong values, and a heap overflow that can crash or hang.'
    example: paddle.sparse.subtract(Tensor([9, 8],"float32"), Tensor([9, 8],"float32"), )
  - api: paddle.sparse.sum
    device: cpu
    config: -1, .*keepdim=True
    reason: 'Row sums of a CSR tensor are wrong: backward gives every row the last row''s gradient, and a batch overruns its buffers.'
    example: paddle.sparse.sum(Tensor([3, 4, 7],"float32"), -1, keepdim=True, )
  - api: paddle.sparse.sum
    device: cpu
    symptom: shape
    config: list\[|tuple\(
    reason: 'Only the first of several axes is summed: shape [4, 2] where [2] is right.'
    example: paddle.sparse.sum(Tensor([3, 4, 2],"float32"), list[0,1,], )
  - api: paddle.sparse.sum
    dtype: [int32, bool]
    device: cpu
    symptom: dtype
    reason: The sum of int32 is int32; the documented dtype is int64.
    example: paddle.sparse.sum(Tensor([4, 5],"int32"), 0, )
  - api: [paddle.split, paddle.Tensor.split, paddle.chunk, paddle.Tensor.chunk]
    device: cpu
    mode: [static_vs_dygraph, cinn_vs_dygraph]
    category: [paddle_accuracy, paddle_error]
    config: (axis=|, )Tensor\(\[1?\],"int\d+"\),? ?\)$
    reason: In static mode a negative axis given as a tensor raises or gives wrong pieces, though it is documented.
    example: paddle.chunk(Tensor([3, 4, 5],"float32"), 2, Tensor([],"int32"))
  - api: [paddle.sqrt, paddle.Tensor.sqrt, paddle.Tensor.sqrt_]
    device: cpu
    category: paddle_edge
    profile: inf
    reason: sqrt(inf) is NaN in the float32 vector loop; inf is right.
    example: paddle.sqrt(Tensor([16],"float32"), )
  - api: paddle.square
    dtype: int64
    device: cpu
    mode: cinn_vs_dygraph
    symptom: value
    reason: 'Prim squares int64 through float64: 1135443876 ** 2 ends in 360; 376 is right.'
    example: paddle.square(Tensor([9],"int64"), )
  - api: [paddle.sum, paddle.Tensor.sum, paddle.mean, paddle.Tensor.mean, paddle.max, paddle.Tensor.max, paddle.min, paddle.Tensor.min, paddle.prod, paddle.Tensor.prod, paddle.geometric.send_*]
    device: cpu
    error: returned a result with an exception set
    config: Tensor\(\[1\],"int
    reason: With numpy 2.4 a one-element 1-D Tensor given as axis or out_size raises SystemError; a 0-D one works.
    example: paddle.max(Tensor([2, 4],"float32"), Tensor([1],"int64"), )
  - api: [paddle.sum, paddle.Tensor.sum]
    device: cpu
    mode: cinn_vs_dygraph
    stage: compare backward
    symptom: dtype
    reason: Under prim the gradient has the dtype that the sum was asked for, not the input's.
    example: paddle.sum(Tensor([3, 4],"float64"), 1, "float32", )
  - api: [paddle.take_along_axis, paddle.Tensor.take_along_axis]
    device: cpu
    stage: compare forward
    config: \), Tensor\(\[[^\]]*\],"float
    reason: Float indices are accepted on CPU and give uninitialised memory instead of an error.
    example: paddle.take_along_axis(Tensor([3, 4],"float32"), Tensor([3, 2],"float32"), 1)
  - api: paddle.tan
    dtype: complex*
    device: cpu
    category: paddle_edge
    stage: compare backward
    profile: huge
    reason: The gradient at a huge imaginary part is NaN; 0 is right.
    example: paddle.tan(Tensor([6],"complex128"), )
  - api: [paddle.tensor_split, paddle.Tensor.tensor_split]
    device: cpu
    mode: cinn_vs_dygraph
    category: paddle_error
    error: no less than 0
    reason: Under prim an index beyond the axis raises instead of giving an empty piece.
    example: paddle.tensor_split(Tensor([7, 2],"float32"), list[2,9])
  - api: paddle.Tensor.to_sparse_csr
    device: cpu
    symptom: missing
    reason: The input silently gets no gradient, although to_sparse_coo passes it on.
    example: paddle.Tensor.to_sparse_csr(Tensor([3, 5],"float32"), )
  - api: [paddle.transpose, paddle.Tensor.transpose]
    device: cpu
    mode: [static_vs_dygraph, cinn_vs_dygraph]
    category: paddle_error
    error: Input dimension size should be equal
    reason: In static mode a perm shorter than the rank raises; dygraph leaves the other axes in place.
    example: paddle.transpose(Tensor([2, 3, 4],"float32"), list[1,0])
  - api: [paddle.trapezoid, paddle.Tensor.trapezoid, paddle.cumulative_trapezoid, paddle.Tensor.cumulative_trapezoid]
    dtype: float64
    device: cpu
    symptom: [float32-scalar, value]
    config: dx=\d
    reason: dx is rounded to float32 in a float64 integral, which is then off by 1e-8.
    example: paddle.trapezoid(Tensor([6],"float64"), dx=0.1, )
  - api: [paddle.Tensor.__truediv__, paddle.Tensor.__mul__, paddle.divide, paddle.multiply, paddle.atan, paddle.exp, paddle.expm1, paddle.sin, paddle.square, paddle.tanh, paddle.normal]
    device: cpu
    mode: cinn_vs_dygraph
    stage: compare backward
    config: complex
    reason: The prim gradient of a complex function lacks the conjugate.
    example: paddle.exp(Tensor([4],"complex64"), )
  - api: [paddle.unique, paddle.Tensor.unique, paddle.unique_consecutive, paddle.Tensor.unique_consecutive, paddle.compat.unique]
    device: cpu
    stage: compare forward
    profile: [nan, same_nan]
    reason: With NaN, counts are 0, indices are 0 or uninitialised, and some items are not merged; each NaN should count once.
    example: paddle.unique(Tensor([9],"float32"), return_counts=True, )
  - api: [paddle.unique, paddle.Tensor.unique]
    device: cpu
    symptom: shape
    config: Tensor\(\[(\d+, )*0[,\]]
    reason: An empty input keeps its shape; right is the flattened [0].
    example: paddle.unique(Tensor([0, 2],"float64"), )
  - api: [paddle.vander, paddle.vecdot, paddle.outer, paddle.linalg.pinv, paddle.Tensor.pinv]
    dtype: complex*
    device: cpu
    mode: cinn_vs_dygraph
    stage: compare backward
    symptom: value
    reason: The decomposed gradient of a complex product lacks its conjugate.
    example: paddle.vecdot(Tensor([3],"complex128"), Tensor([3],"complex128"), )
  - api: paddle.vecdot
    device: cpu
    mode: cinn_vs_dygraph
    error: exceeds the number of elements in origin_dims
    reason: The decomposed sum over axis -1 of a 0-D tensor raises.
    example: paddle.vecdot(Tensor([],"float64"), Tensor([],"float64"), )
  - api: paddle.vision.ops.box_coder
    device: cpu
    stage: compare forward
    config: ^(?!.*decode_center_size).*False
    reason: Encoding with box_normalized=False puts the centre of the target half a pixel from that of an equal prior, so decoding does not undo it.
    example: paddle.vision.ops.box_coder(Tensor([2, 4],"float32"), Tensor([2, 4],"float32"), Tensor([3, 4],"float32"), box_normalized=False)
  - api: paddle.vision.ops.box_coder
    dtype: float64
    device: cpu
    stage: compare forward
    config: (list\[|tuple\().*decode_center_size
    reason: Decoding float64 boxes reads the float32 list of variances as float64, which gives garbage.
    example: paddle.vision.ops.box_coder(Tensor([2, 4],"float64"), list[0.5,0.5,0.25,0.25], Tensor([3, 2, 4],"float64"), "decode_center_size")
  - api: paddle.vision.ops.box_coder
    device: cpu
    category: paddle_error
    error: prior_box_var must be
    reason: prior_box_var=None raises TypeError, though it is documented.
    example: paddle.vision.ops.box_coder(Tensor([2, 4],"float32"), None, Tensor([3, 4],"float32"))
  - api: paddle.vision.ops.generate_proposals
    device: cpu
    symptom: shape
    config: '[\[ ]0[,\]]'
    reason: With empty scores, rois_num has the shape [] instead of one count for each image.
    example: paddle.vision.ops.generate_proposals(Tensor([0, 1, 2, 2],"float32"), Tensor([0, 4, 2, 2],"float32"), Tensor([0, 2],"float32"), Tensor([4, 4],"float32"), Tensor([4, 4],"float32"), return_rois_num=True)
  - api: paddle.vision.ops.generate_proposals
    device: cpu
    category: [paddle_crash, timeout]
    config: '[\[ ]0[,\]]'
    reason: An empty tensor beside scores that are not empty dies with SIGSEGV instead of raising.
    example: paddle.vision.ops.generate_proposals(Tensor([1, 1, 2, 2],"float32"), Tensor([0, 4, 2, 2],"float32"), Tensor([1, 2],"float32"), Tensor([4, 4],"float32"), Tensor([4, 4],"float32"), return_rois_num=True)
  - api: paddle.vision.ops.nms
    device: cpu
    stage: compare forward
    symptom: shape
    config: ^(?!.*"int64")
    reason: 'top_k is ignored unless categories are given: all survivors are returned instead of the best k.'
    example: paddle.vision.ops.nms(Tensor([24, 4],"float32"), 0.6, Tensor([24],"float32"), top_k=3)
  - api: paddle.vision.ops.psroi_pool
    device: cpu
    category: paddle_error
    error: output channels must greater than 1
    reason: A single output channel is rejected, though the documentation allows it.
    example: paddle.vision.ops.psroi_pool(Tensor([1, 4, 6, 6],"float32"), Tensor([2, 4],"float32"), Tensor([1],"int32"), 2)
  - api: paddle.vision.ops.roi_align
    device: cpu
    category: paddle_accuracy
    stage: compare backward
    reason: With aligned=True, backward widens a region below one pixel to one pixel and forward does not, so the gradient is not that of the output.
    example: paddle.vision.ops.roi_align(Tensor([1, 1, 4, 4],"float64"), Tensor([12, 4],"float64"), Tensor([1],"int32"), 2)
  - api: paddle.vision.ops.roi_align
    device: cpu
    category: paddle_edge
    symptom: nan
    reason: A sample outside the image is computed as 0 times the first pixel, so an infinity there turns unrelated bins into NaN.
    example: paddle.vision.ops.roi_align(Tensor([1, 1, 9, 9],"float64"), Tensor([40, 4],"float64"), Tensor([1],"int32"), 4, 1.0, 2, False)
  - api: paddle.vision.ops.roi_pool
    device: cpu
    category: paddle_edge
    profile: [nan, inf, minus_inf_rows]
    reason: A NaN in a bin is skipped instead of returned, and a bin of -inf gives the lowest finite number.
    example: paddle.vision.ops.roi_pool(Tensor([1, 2, 6, 6],"float32"), Tensor([5, 4],"float32"), Tensor([1],"int32"), 2)
  - api: paddle.vision.ops.yolo_box
    device: cpu
    category: paddle_edge
    profile: nan
    reason: Clipping turns a NaN coordinate into the edge of the image instead of keeping it.
    example: paddle.vision.ops.yolo_box(Tensor([2, 16, 3, 3],"float32"), Tensor([2, 2],"int32"), list[8,12,20,14], 3, 0.1, 16)
  - api: paddle.vision.ops.yolo_loss
    device: cpu
    stage: compare backward
    symptom: value
    reason: When two true boxes match the same anchor and cell, the loss counts both but the gradient only the last.
    example: paddle.vision.ops.yolo_loss(Tensor([1, 7, 1, 1],"float64"), Tensor([1, 3, 4],"float64"), Tensor([1, 3],"int32"), list[8,12], list[0], 2, 0.7, 32)
  - api: [paddle.where*, paddle.Tensor.where*]
    dtype: float64
    device: cpu
    stage: compare forward
    symptom: [value, float32-scalar]
    config: '[ =]-?\d+\.\d'
    reason: 'A Python float is rounded to float32 first: 0.1 becomes 0.1000000015 beside a float64 tensor.'
    example: paddle.where(Tensor([4, 5],"bool"), Tensor([4, 5],"float64"), 0.1)
  - api: [paddle.where*, paddle.Tensor.where*]
    device: cpu
    category: paddle_error
    error: Type promotion only support
    reason: A Python int is taken as an int64 tensor, so where(mask, x, 0) raises for a float32 or int32 x.
    example: paddle.where(Tensor([4, 5],"bool"), Tensor([4, 5],"float32"), 0)
  - api: paddle.nn.functional.prelu
    device: cpu
    category: paddle_crash
    stage: backward
    pattern: [input, frozen]
    reason: Backward crashes when only the weight wants a gradient, as in a first layer.
    example: paddle.nn.functional.prelu(Tensor([11],"float32"), Tensor([1],"float32"))
  - api: paddle.nn.functional.grid_sample
    device: cpu
    category: paddle_crash
    stage: backward
    pattern: [input, frozen]
    reason: Backward crashes when only the grid wants a gradient.
    example: paddle.nn.functional.grid_sample(Tensor([2, 2, 4, 5],"float32"), Tensor([2, 3, 4, 2],"float32"))
  - api: [paddle.addmm, paddle.addmm_, paddle.Tensor.addmm, paddle.Tensor.addmm_]
    device: cpu
    category: paddle_crash
    stage: backward
    pattern: [input, frozen]
    reason: Backward crashes when a broadcast input is frozen.
    example: paddle.addmm(Tensor([2],"float32"), Tensor([3, 7],"float32"), Tensor([7, 2],"float32"))
  - api: paddle.broadcast_tensors
    device: cpu
    category: paddle_crash
    stage: backward
    pattern: [input, frozen, output]
    reason: Backward crashes when an input is frozen.
    example: paddle.broadcast_tensors([Tensor([3, 1],"float32"), Tensor([2, 1, 4],"float32")])
  - api: [paddle.meshgrid, paddle.cartesian_prod]
    device: cpu
    category: paddle_crash
    stage: backward
    pattern: [input, frozen]
    reason: The gradient of meshgrid crashes when an input is frozen.
    example: paddle.meshgrid(Tensor([2],"float32"), Tensor([3],"float32"))
  - api: [paddle.cross, paddle.linalg.cross, paddle.Tensor.cross]
    device: cpu
    category: paddle_crash
    stage: backward
    pattern: [input, frozen]
    reason: Backward crashes when an operand is frozen.
    example: paddle.cross(Tensor([3, 3],"float32"), Tensor([3, 3],"float32"))
  - api: [paddle.linalg.cholesky_solve, paddle.Tensor.cholesky_solve]
    device: cpu
    category: paddle_crash
    stage: backward
    pattern: [input, frozen]
    reason: Backward crashes when the factor is frozen.
    example: paddle.linalg.cholesky_solve(Tensor([4, 3],"float32"), Tensor([4, 4],"float32"))
  - api: [paddle.linalg.solve, paddle.Tensor.solve]
    device: cpu
    category: paddle_crash
    stage: backward
    pattern: [input, frozen]
    reason: Backward crashes when the right-hand side is frozen.
    example: paddle.linalg.solve(Tensor([2, 2],"float32"), Tensor([2],"float32"))
  - api: paddle.vision.ops.deform_conv2d
    device: cpu
    category: paddle_crash
    stage: backward
    pattern: [input, frozen]
    reason: With a mask, backward crashes when only the image wants a gradient.
    example: paddle.vision.ops.deform_conv2d(Tensor([1, 1, 5, 5],"float32"), Tensor([1, 18, 3, 3],"float32"), Tensor([2, 1, 3, 3],"float32"), mask=Tensor([1, 9, 3, 3],"float32"))
  - api: 'paddle.sparse.nn.functional.*conv?d'
    device: cpu
    category: paddle_crash
    stage: backward
    pattern: [input, frozen]
    reason: Backward crashes when the weight is frozen.
    example: paddle.sparse.nn.functional.conv2d(Tensor([1, 3, 4, 1],"float32"), Tensor([3, 3, 1, 1],"float32"))
  - api: [paddle.unstack, paddle.Tensor.unstack]
    device: cpu
    category: paddle_crash
    stage: backward
    pattern: output
    reason: Backward crashes when an output is not used.
    example: paddle.unstack(Tensor([2, 3],"float32"))
  - api: [paddle.linalg.qr, paddle.Tensor.qr]
    device: cpu
    category: paddle_crash
    stage: backward
    pattern: output
    reason: Backward crashes when only Q or only R is used.
    example: paddle.linalg.qr(Tensor([3, 2],"float32"))
  - api: [paddle.linalg.lu_unpack, paddle.Tensor.lu_unpack]
    device: cpu
    category: paddle_crash
    stage: backward
    pattern: output
    reason: Backward crashes when only one output is used.
    example: paddle.linalg.lu_unpack(Tensor([3, 2],"float32"), Tensor([2],"int32"))
  - api: paddle.compat.slogdet
    device: cpu
    category: paddle_crash
    stage: backward
    pattern: output
    reason: Backward crashes when only one output is used.
    example: paddle.compat.slogdet(Tensor([2, 2],"float32"))
  - api: [paddle.linalg.multi_dot, paddle.Tensor.multi_dot]
    device: cpu
    category: paddle_error
    stage: backward
    pattern: [input, frozen]
    reason: Backward raises unless every matrix wants a gradient.
    example: paddle.linalg.multi_dot([Tensor([3, 4],"float32"), Tensor([4, 5],"float32")])
  - api: paddle.nn.functional.instance_norm
    device: cpu
    category: paddle_error
    stage: backward
    pattern: [input, frozen]
    reason: Backward raises when x is frozen.
    example: paddle.nn.functional.instance_norm(Tensor([2, 3, 7],"float32"), weight=Tensor([3],"float32"), bias=Tensor([3],"float32"))
  - api: paddle.nn.functional.hsigmoid_loss
    device: cpu
    category: paddle_error
    stage: backward
    pattern: [input, frozen]
    reason: Backward raises when the input or the weight is frozen.
    example: paddle.nn.functional.hsigmoid_loss(Tensor([4, 3],"float32"), Tensor([4],"int64"), 5, Tensor([4, 3],"float32"))
  - api: [paddle.geometric.send_uv, paddle.geometric.send_ue_recv]
    device: cpu
    category: paddle_error
    stage: backward
    pattern: [input, frozen]
    reason: Backward raises when x or y is frozen.
    example: paddle.geometric.send_uv(Tensor([4, 3],"float32"), Tensor([4, 3],"float32"), Tensor([7],"int64"), Tensor([7],"int64"), "mul")
  - api: '*'
    device: cpu
    category: paddle_error
    stage: backward
    pattern: [input, frozen]
    config: 'Tensor\(\[[^\]]*\b0\b'
    error: nullptr|should not be null
    reason: With an empty tensor, backward allocates the gradient of a frozen input, and raises. It is so in matmul, the norms and others.
    example: paddle.matmul(Tensor([0, 7],"float32"), Tensor([7, 2],"float32"))
  - api: [paddle.nn.functional.layer_norm, paddle.layer_norm]
    device: cpu
    stage: compare backward
    pattern: [input, frozen]
    reason: With its weight and bias frozen, the gradient of x is silently wrong.
    example: paddle.nn.functional.layer_norm(Tensor([3, 7],"float32"), 7, Tensor([7],"float32"), Tensor([7],"float32"))
  - api: paddle.nn.functional.batch_norm
    device: cpu
    stage: compare backward
    pattern: [input, frozen]
    symptom: missing
    reason: The weight gets no gradient when the bias is frozen.
    example: paddle.nn.functional.batch_norm(Tensor([2, 3, 4],"float32"), Tensor([3],"float32"), Tensor([3],"float32"), Tensor([3],"float32"), Tensor([3],"float32"), data_format="NCL")
  - api: [paddle.linalg.triangular_solve, paddle.Tensor.triangular_solve]
    device: cpu
    stage: compare backward
    pattern: [input, frozen]
    reason: With y frozen, the gradient of x is computed from memory that was never written.
    example: paddle.linalg.triangular_solve(Tensor([4, 4],"float32"), Tensor([4, 3],"float32"))
  - api: [paddle.nn.functional.cross_entropy, paddle.nn.functional.softmax_with_cross_entropy, paddle.nn.functional.npair_loss]
    device: cpu
    stage: compare backward
    pattern: twice
    reason: A second backward pass through a kept graph gives a wrong gradient.
    example: paddle.nn.functional.cross_entropy(Tensor([2, 10],"float32"), Tensor([2],"int64"))
  - api: [paddle.nn.functional.binary_cross_entropy, paddle.nn.functional.binary_cross_entropy_with_logits, paddle.nn.functional.log_loss, paddle.nn.functional.kl_div, paddle.nn.functional.cross_entropy, paddle.nn.functional.softmax_with_cross_entropy]
    device: cpu
    mode: accuracy
    stage: compare backward
    symptom: missing
    reason: A float label that wants a gradient silently gets none. Distillation trains through it.
    example: paddle.nn.functional.kl_div(Tensor([3, 7],"float32"), Tensor([3, 7],"float32"))
  - api: paddle.nn.functional.label_smooth
    device: cpu
    mode: accuracy
    stage: compare backward
    symptom: missing
    reason: prior_dist silently gets no gradient.
    example: paddle.nn.functional.label_smooth(Tensor([3, 7],"float32"), Tensor([1, 7],"float32"), 0.25)
  - api: [paddle.quantile, paddle.nanquantile, paddle.Tensor.quantile, paddle.Tensor.nanquantile]
    device: cpu
    mode: accuracy
    stage: compare backward
    symptom: missing
    reason: A tensor q silently gets no gradient.
    example: paddle.quantile(Tensor([4, 7],"float64"), Tensor([2],"float64"), 1)
  - api: ['paddle.gammainc*', 'paddle.Tensor.gammainc*']
    device: cpu
    mode: accuracy
    stage: compare backward
    symptom: missing
    reason: x silently gets no gradient, while y gets one.
    example: paddle.gammainc(Tensor([5],"float32"), Tensor([5],"float32"))
  - api: [paddle.linalg.lstsq, paddle.Tensor.lstsq]
    device: cpu
    mode: accuracy
    stage: compare backward
    symptom: missing
    reason: The solution silently has no gradient.
    example: paddle.linalg.lstsq(Tensor([3, 7],"float64"), Tensor([3, 2],"float64"))
  - api: paddle.nn.functional.sigmoid_focal_loss
    device: cpu
    mode: accuracy
    stage: compare
    error: gradient of label
    reason: The label's gradient lacks the cross-entropy term.
    example: paddle.nn.functional.sigmoid_focal_loss(Tensor([3, 7],"float32"), Tensor([3, 7],"float32"))
  - api: paddle.nn.functional.local_response_norm
    device: cpu
    mode: accuracy
    stage: compare
    symptom: value
    reason: It takes the mean of the squares, where the docstring's formula has their sum.
    example: paddle.nn.functional.local_response_norm(Tensor([2, 7, 3, 2],"float32"), 3)
  - api: paddle.nn.functional.dice_loss
    device: cpu
    mode: accuracy
    stage: compare
    symptom: value
    reason: Epsilon is left out of the numerator, where the docstring's formula has it.
    example: paddle.nn.functional.dice_loss(Tensor([2, 3, 4],"float32"), Tensor([2, 3, 1],"int64"), 0.01)
  - api: [paddle.floor, paddle.ceil, paddle.Tensor.floor, paddle.Tensor.ceil]
    device: cpu
    mode: accuracy
    stage: compare
    symptom: dtype
    reason: An integer input keeps its dtype, where the docstring says float32.
    example: paddle.floor(Tensor([11],"int32"))
  - api: paddle.nn.functional.dropout1d
    device: cpu
    mode: accuracy
    stage: compare
    symptom: property
    reason: All samples of a batch share one mask.
    example: paddle.nn.functional.dropout1d(Tensor([4, 60, 3],"float32"), 0.25)
  - api: [paddle.nn.functional.cosine_embedding_loss, paddle.nn.functional.triplet_margin_with_distance_loss, paddle.audio.functional.hz_to_mel, paddle.audio.functional.compute_fbank_matrix, paddle.nn.utils.clip_grad_norm_, paddle.nn.functional.embedding_renorm_]
    device: cpu
    mode: accuracy
    stage: compare
    dtype: float64
    symptom: value
    reason: An epsilon that the docstring does not give costs a float64 result some digits.
    example: paddle.audio.functional.hz_to_mel(Tensor([3, 7],"float64"))
  - api: paddle.nn.functional.cross_entropy
    device: cpu
    mode: accuracy
    profile: ignored_labels
    reason: With the default ignore_index, labels of -100 still count in the mean, and label smoothing raises on them.
    example: paddle.nn.functional.cross_entropy(Tensor([2, 10],"float64"), Tensor([2],"int64"))
  - api: paddle.nn.functional.dropout1d
    device: cpu
    mode: accuracy
    symptom: property
    error: along axis 0
    reason: Every sample of the batch loses the same channels.
    example: paddle.nn.functional.dropout1d(Tensor([4, 60, 3],"float32"))
