version: 1
known:
- api: [paddle.diag]
  reason: a Python number is rounded to float32
  category: paddle_accuracy
  stage: compare forward
  symptom: [float32-scalar]
  profile: [ordinary]
  mode: accuracy
  device: cpu
  example: paddle.diag(Tensor([3],"float64"), 0, 0.3)
- api: [paddle.dist]
  reason: imprecise result
  category: paddle_accuracy
  stage: compare forward
  symptom: [value]
  profile: [ordinary]
  mode: accuracy
  device: cpu
  example: paddle.dist(Tensor([5],"float64"), Tensor([5],"float64"), 3, )
- api: [paddle.dist]
  reason: imprecise gradient
  category: paddle_accuracy
  stage: compare backward
  symptom: [value]
  profile: [ordinary]
  mode: accuracy
  device: cpu
  example: paddle.dist(Tensor([5],"float64"), Tensor([5],"float64"), 3, )
- api: [paddle.masked_fill]
  reason: wrong gradient
  category: paddle_accuracy
  stage: compare backward
  symptom: [value]
  profile: [ordinary]
  mode: accuracy
  device: cpu
  example: paddle.masked_fill(Tensor([4, 5],"float32"), Tensor([4, 1],"bool"), Tensor([],"float32"), )
- api: [paddle.nn.functional.selu]
  reason: a Python number is rounded to float32
  category: paddle_accuracy
  stage: compare forward
  symptom: [float32-scalar]
  profile: [ordinary]
  mode: accuracy
  device: cpu
  example: paddle.nn.functional.selu(Tensor([9],"float64"), )
- api: [paddle.nn.functional.selu]
  reason: imprecise gradient
  category: paddle_accuracy
  stage: compare backward
  symptom: [value]
  profile: [ordinary]
  mode: accuracy
  device: cpu
  example: paddle.nn.functional.selu(Tensor([9],"float64"), )
