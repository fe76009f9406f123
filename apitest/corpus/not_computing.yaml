# Public names that compute nothing on tensors, by reason. `coverage` lists them, and `trace` ignores them.
version: 1
reads or changes the state of the process:
  paddle: autocast disable_compat disable_signal_handler disable_static enable_compat enable_static
    get_autocast_cpu_dtype get_autocast_dtype get_autocast_gpu_dtype get_cuda_rng_state get_default_dtype
    get_flags get_rng_state in_dynamic_mode is_autocast_enabled is_grad_enabled manual_seed seed
    set_cuda_rng_state set_default_dtype set_flags set_printoptions set_rng_state get_default_device get_device
    get_device_module set_default_device set_device use_compat_guard
  paddle.compat: seed
describes the build or a dtype:
  paddle: finfo iinfo get_cudnn_version is_compiled_with_cinn is_compiled_with_cuda is_compiled_with_distribute
    is_compiled_with_ipu is_compiled_with_rocm is_compiled_with_xpu is_compiled_with_custom_device
reads or writes a file:
  paddle: async_save clear_async_save_task_queue load save
  paddle.vision.ops: read_file
takes a layer or a Python function:
  paddle: batch flops summary
  paddle.Tensor: apply apply_ register_hook
  paddle.incubate: inference
  paddle.nn.utils: remove_weight_norm spectral_norm weight_norm
hands memory to or from another library:
  paddle: from_dlpack from_numpy to_dlpack
  paddle.Tensor: data_ptr numpy
runs or steers autograd, which every gradient check uses:
  paddle: grad
  paddle.autograd: backward
  paddle.Tensor: backward clear_grad clear_gradient grad grad_ grad_fn gradient inplace_version is_leaf
    requires_grad requires_grad_ retain_grads stop_gradient
describes a tensor, or how it is stored:
  paddle.Tensor: device dtype get_device get_strides is_contiguous is_cuda is_dense is_dist is_selected_rows layout
    name num_shard offset persistable place placements process_mesh rows stride strides type
moves a tensor between devices:
  paddle.Tensor: cuda pin_memory
reaches or replaces the storage behind a tensor:
  paddle.Tensor: block data get_map_tensor get_selected_rows get_tensor reconstruct_from_ set_string_list
    set_tensor set_vocab value
makes a variable of a program or a layer:
  paddle: create_parameter
  paddle.nn: Parameter
  paddle.Tensor: create_parameter create_tensor
is a helper for Paddle's own use:
  paddle: check_shape monkey_patch_dtype monkey_patch_generated_methods_for_tensor
    monkey_patch_generated_methods_for_value monkey_patch_math_tensor monkey_patch_program monkey_patch_value
    monkey_patch_variable new_init original_init
is a container with no forward:
  paddle.nn: LayerDict LayerList ModuleDict ModuleList ParameterDict ParameterList
is an abstract base class:
  paddle.nn: Layer Module RNNCellBase
  paddle.optimizer: Optimizer
  paddle.optimizer.lr: LRScheduler
  paddle.distribution: Distribution ExponentialFamily Transform
