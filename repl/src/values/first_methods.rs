//! The methods and properties that the library's types had in the first release. These lists never change.
//!
//! A script could add any other name as a function that uses `this`, so that function wins over a later method.

/// Each type with its names, separated by spaces.
pub(super) const FIRST_METHODS: &[(&str, &str)] = &[
    ("DataLoader", "batch_size dataset sampler"),
    ("FunctionCtx", "mark_non_differentiable needs_input_grad save_for_backward saved_tensors"),
    ("Generator", "device get_state initial_seed manual_seed seed set_state"),
    ("GradScaler", "get_scale is_enabled load_state_dict scale state_dict step unscale_ update"),
    ("LRScheduler", "get_last_lr load_state_dict optimizer state_dict step"),
    (
        "Module",
        "add_module append apply bfloat16 buffers children clear cpu double eval extend flatten_parameters float \
         forward get_buffer get_parameter get_submodule half insert items keys load_state_dict modules named_buffers \
         named_children named_modules named_parameters no_sync npu parameters pop register_buffer \
         register_forward_hook register_forward_pre_hook register_module register_parameter requires_grad_ \
         reset_running_stats state_dict to train training update values zero_grad",
    ),
    ("Node", "name"),
    ("Optimizer", "add_param_group defaults load_state_dict param_groups state_dict step zero_grad"),
    ("RemovableHandle", "remove"),
    ("Sampler", "set_epoch"),
    ("Size", "numel"),
    ("Table", "column columns labels tensor"),
    (
        "Tensor",
        "T abs abs_ absolute acos acos_ acosh acosh_ add add_ addcdiv addcdiv_ addcmul addcmul_ addmm addmm_ all \
         allclose amax amin any arccos arccosh arcsin arcsinh arctan arctan2 arctanh argmax argmin argsort \
         as_strided asin asin_ asinh asinh_ atan atan2 atan2_ atan_ atanh atanh_ backward baddbmm baddbmm_ bernoulli \
         bernoulli_ bfloat16 bincount bitwise_and bitwise_and_ bitwise_not bitwise_not_ bitwise_or bitwise_or_ \
         bitwise_xor bitwise_xor_ bmm bool broadcast_to byte ceil ceil_ chunk clamp clamp_ clamp_max clamp_max_ \
         clamp_min clamp_min_ clip clip_ clone contiguous copy_ cos cos_ cosh cosh_ count_nonzero cpu cummax cummin \
         cumprod cumprod_ cumsum cumsum_ data detach device diag diag_embed diagonal diff dim div div_ divide dot \
         double dtype element_size eq eq_ equal erf erf_ erfc erfc_ exp exp2 exp2_ exp_ expand expand_as expm1 \
         expm1_ exponential_ fill_ fill_diagonal_ fix flatten flip fliplr flipud float floor floor_ floor_divide \
         floor_divide_ fmod fmod_ frac frac_ gather ge ge_ grad grad_fn greater greater_equal gt gt_ half hypot \
         hypot_ index_add index_add_ index_copy index_copy_ index_fill index_fill_ index_put index_put_ index_select \
         int is_contiguous is_floating_point is_leaf is_meta is_npu isclose isfinite isinf isnan item kthvalue le \
         le_ lerp lerp_ less less_equal log log10 log10_ log1p log1p_ log2 log2_ log_ log_softmax logaddexp \
         logaddexp_ logical_and logical_and_ logical_not logical_not_ logical_or logical_or_ logical_xor \
         logical_xor_ logit logit_ logsumexp long lt lt_ mT masked_fill masked_fill_ masked_scatter masked_scatter_ \
         masked_select matmul max maximum mean median min minimum mm moveaxis movedim mul mul_ multinomial multiply \
         mv nan_to_num nan_to_num_ narrow ndim ndimension ne ne_ neg neg_ negative nelement new_empty new_full \
         new_ones new_tensor new_zeros nonzero norm normal_ not_equal npu numel numpy outer permute pow pow_ prelu \
         prod random_ ravel reciprocal reciprocal_ register_hook relu relu_ remainder remainder_ repeat \
         repeat_interleave requires_grad requires_grad_ reshape reshape_as retain_grad roll rot90 round round_ rsqrt \
         rsqrt_ scatter scatter_ scatter_add scatter_add_ select sgn shape sigmoid sigmoid_ sign sign_ sin sin_ sinh \
         sinh_ size softmax sort split split_with_sizes sqrt sqrt_ square square_ squeeze std storage_offset stride \
         sub sub_ subtract sum swapaxes swapdims t take take_along_dim tan tan_ tanh tanh_ tensor_split tile to \
         tolist topk trace transpose tril tril_ triu triu_ true_divide true_divide_ trunc trunc_ type type_as unbind \
         unflatten unfold uniform_ unique unique_consecutive unsqueeze var view view_as where xlogy xlogy_ zero_",
    ),
    ("Tokenizer", "decode encode id_to_token token_to_id vocab_size"),
];
