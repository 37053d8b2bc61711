# The FLOPs and the bytes that operators need at least. docs/models.md describes this format.
#
# `operators` maps the names of inputs, in order, to the operators that take them. "aten::" and the
# "_" of an in-place operator are left out, and a "*" stands for any ending.

- class: gemm
  operators:
    a b: mm bmm _int_mm _scaled_mm cublasLtMatmul
    bias a b: addmm baddbmm _addmm_activation
    a weight bias: vllm::rocm_unquantized_gemm aiter::gemm_a16w16
  let:
    m: a.last[1]
    k: a.last[0]
    n: first(b.last[0], weight.last[1])
    batch: a.elements / (m * k)
  type: a
  flops: batch * m * n * (2 * k + (bias.elements > 0))
  bytes: a.bytes + b.bytes + weight.bytes + bias.bytes + batch * m * n * max(a.item, 2)

- class: gemm
  operators:
    a x: mv
    bias a x: addmv
  type: a
  flops: 2 * a.elements
  bytes: a.bytes + x.bytes + bias.bytes + a.size[0] * a.item

- class: convolution
  operators:
    x weight _ stride padding dilation transposed extra groups: convolution _convolution
  let:
    # Of the result, from its last dimension.
    reach0: dilation.last[0] * (weight.last[0] - 1) + 1 - 2 * padding.last[0]
    reach1: dilation.last[1] * (weight.last[1] - 1) + 1 - 2 * padding.last[1]
    reach2: dilation.last[2] * (weight.last[2] - 1) + 1 - 2 * padding.last[2]
    size0: if(transposed.value, (x.last[0] - 1) * stride.last[0] + reach0 + extra.last[0],
              floor((x.last[0] - reach0) / stride.last[0]) + 1)
    size1: if(transposed.value, (x.last[1] - 1) * stride.last[1] + reach1 + extra.last[1],
              floor((x.last[1] - reach1) / stride.last[1]) + 1)
    size2: if(transposed.value, (x.last[2] - 1) * stride.last[2] + reach2 + extra.last[2],
              floor((x.last[2] - reach2) / stride.last[2]) + 1)
    channels: if(transposed.value, weight.size[1] * groups.value, weight.size[0])
    out: x.size[0] * channels * size0 * if(x.rank > 3, size1, 1) * if(x.rank > 4, size2, 1)
  type: x
  flops: 2 * if(transposed.value, x.elements, out) * weight.elements / weight.size[0]
  bytes: x.bytes + weight.bytes + out * x.item

- class: convolution
  operators:
    grad x weight _ _ _ _ transposed _ _ wanted: convolution_backward
  let:
    gradients: first(wanted.size[0] + wanted.size[1], 2)
    positions: if(first(transposed.value, 0), x.elements, grad.elements)
  type: x
  flops: gradients * 2 * positions * weight.elements / weight.size[0]
  bytes: gradients * (grad.bytes + x.bytes + weight.bytes)

# Before PyTorch 1.11. The inputs do not give the size of the gradient that is made.
- class: convolution
  operators:
    _: cudnn_convolution_backward_* miopen_convolution_backward_*

- class: attention
  operators:
    q k v _ causal: _scaled_dot_product_flash_attention _scaled_dot_product_flash_attention_for_cpu
    q k v mask _ _ causal: _scaled_dot_product_efficient_attention
      _scaled_dot_product_cudnn_attention
    grad q k v _ _ _ causal: _scaled_dot_product_flash_attention_for_cpu_backward
    grad q k v _ _ _ _ _ _ _ causal: _scaled_dot_product_flash_attention_backward
      _scaled_dot_product_efficient_attention_backward
    grad q k v _ _ _ _ _ _ _ _ _ _ causal: _scaled_dot_product_cudnn_attention_backward
  let:
    # [batch, heads, length, width]. With grouped queries, k and v have fewer heads.
    rows: q.elements / q.last[0]
    scores: rows * k.last[1] / (1 + first(causal.value, 0))
  type: q
  # The backward pass has five matrix products to the forward pass's two.
  flops: 2 * scores * (q.last[0] + v.last[0]) * if(grad.elements, 2.5, 1)
  bytes: (q.bytes + k.bytes + v.bytes + rows * v.last[0] * q.item) * if(grad.elements, 2, 1)

- class: attention
  operators:
    q k v _ _ causal: flash_attn::_flash_attn_forward
    q k v _ _ _ _ _ causal: _flash_attention_forward
    grad q k v _ _ _ _ _ _ _ causal: flash_attn::_flash_attn_backward _flash_attention_backward
  let:
    # [batch, length, heads, width]
    rows: q.elements / q.size[3]
    scores: rows * k.size[1] / (1 + first(causal.value, 0))
  type: q
  flops: 2 * scores * (q.last[0] + v.last[0]) * if(grad.elements, 2.5, 1)
  bytes: (q.bytes + k.bytes + v.bytes + rows * v.last[0] * q.item) * if(grad.elements, 2, 1)

- class: normalization
  operators:
    x _ weight: native_layer_norm _fused_rms_norm
    x weight: native_batch_norm cudnn_batch_norm miopen_batch_norm _native_batch_norm_legit*
      native_group_norm
    _ x weight: _C::rms_norm
  type: x
  flops: 5 * x.elements + 6 * weight.elements
  bytes: (2 * x.elements + 6 * weight.elements) * x.item

- class: normalization
  operators:
    grad x _ _ _ weight: native_layer_norm_backward
    grad x _ _ weight: native_group_norm_backward _fused_rms_norm_backward
    grad x weight: native_batch_norm_backward
    x grad weight: cudnn_batch_norm_backward miopen_batch_norm_backward
  type: x
  flops: 9 * x.elements
  bytes: grad.bytes + 2 * x.bytes + 4 * weight.bytes

- class: softmax
  operators:
    x _ widens: _softmax _log_softmax
    x: _safe_softmax
  type: x
  flops: 5 * x.elements
  bytes: x.bytes * (2 + first(widens.value, 0))

- class: softmax
  operators:
    grad y: _softmax_backward_data _log_softmax_backward_data
  type: y
  flops: 4 * y.elements
  bytes: grad.bytes + 2 * y.bytes

- class: reduction
  operators:
    x dims: sum mean amax amin argmax argmin max min prod any all var std var_mean logsumexp nansum
    x _ dims: linalg_vector_norm norm
  type: x
  flops: x.elements
  bytes: x.bytes + dims.kept * x.item

- class: reduction
  operators:
    x: cumsum cumprod sort
  type: x
  flops: x.elements
  bytes: 2 * x.bytes

- class: reduction
  operators:
    x: topk _adaptive_avg_pool2d _foreach_norm
    x y: dot mse_loss
  type: x
  flops: x.elements
  bytes: x.bytes + y.bytes

- class: reduction
  operators:
    x window stride: max_pool2d_with_indices avg_pool2d
  let:
    out: x.elements / first(stride.last[0] * stride.last[1], window.last[0] * window.last[1])
  type: x
  flops: floor(out) * window.last[0] * window.last[1]
  bytes: x.bytes + floor(out) * x.item

# These fill a gradient as large as x.
- class: reduction
  operators:
    grad x: avg_pool2d_backward _adaptive_avg_pool2d_backward nll_loss_backward
    grad x _ _ _ _ _ places: max_pool2d_with_indices_backward
  type: x
  flops: grad.elements
  bytes: grad.bytes + places.bytes + x.bytes

- class: reduction
  operators:
    x target: nll_loss_forward
  type: x
  flops: target.elements
  bytes: target.bytes + target.elements * x.item

- class: elementwise
  operators:
    x: abs neg exp exp2 expm1 log log2 log1p sqrt rsqrt reciprocal sin cos tanh erf sign sgn floor
      ceil round sigmoid gelu silu mish elu softplus leaky_relu hardswish hardsigmoid hardtanh
      threshold clamp clamp_min clamp_max nan_to_num bitwise_not logical_not roll flip tril triu
    x y: add sub rsub mul div pow maximum minimum remainder floor_divide bitwise_and bitwise_or
      masked_fill _prelu_kernel threshold_backward gelu_backward silu_backward mish_backward
      sigmoid_backward tanh_backward softplus_backward leaky_relu_backward hardswish_backward
      hardsigmoid_backward hardtanh_backward native_dropout_backward
    x y z: addcmul addcdiv lerp where mse_loss_backward
  type: x
  flops: result.elements
  bytes: x.bytes + y.bytes + z.bytes + result.bytes

- class: elementwise
  operators:
    x y: eq ne lt le gt ge isnan isinf logical_and logical_or
  type: x
  flops: result.elements
  bytes: x.bytes + y.bytes + result.elements

- class: elementwise
  operators:
    to from: copy _foreach_copy
    to: fill normal uniform bernoulli random exponential _foreach_zero
  type: to
  flops: to.elements
  bytes: to.bytes + from.bytes

- class: elementwise
  operators:
    x: cat
  type: x
  flops: x.elements
  bytes: 2 * x.bytes

- class: elementwise
  operators:
    x: native_dropout
  type: x
  flops: x.elements
  bytes: 2 * x.bytes + x.elements

- class: elementwise
  operators:
    x size: upsample_nearest2d upsample_bilinear2d
  let:
    out: x.size[0] * x.size[1] * size.last[0] * size.last[1]
  type: x
  flops: out
  bytes: x.bytes + out * x.item

# Each input is a list of tensors.
- class: elementwise
  operators:
    x: _foreach_* _amp_foreach_non_finite_check_and_unscale
  type: x
  flops: x.elements
  bytes: all.bytes + x.bytes

- class: elementwise
  operators:
    out x: sgl_kernel::silu_and_mul _C::silu_and_mul
  type: x
  flops: 5 * out.elements
  bytes: x.bytes + out.bytes

# What torch.compile wrote. Its inputs include its results.
- class: fused
  operators:
    x: triton_poi_* triton_red_* triton_per_* triton_for_*
  type: x
  flops: all.most_elements
  bytes: all.bytes

- class: embedding
  operators:
    table rows: embedding _embedding_bag _embedding_bag_forward_only
  type: table
  flops: 0
  bytes: rows.bytes + 2 * rows.elements * table.last[0] * table.item

- class: embedding
  operators:
    grad rows count: embedding_dense_backward
  type: grad
  flops: grad.elements
  bytes: grad.bytes + rows.bytes + count.value * grad.last[0] * grad.item

- class: embedding
  operators:
    table dim rows: index_select
  type: table
  flops: 0
  bytes: rows.bytes + 2 * rows.elements * dim.kept * table.item

- class: embedding
  operators:
    table _ places: gather
    table _ places values: scatter scatter_add index_add
    table places values: _index_put_impl
  type: table
  flops: values.elements
  bytes: first(places.bytes, 0) + 2 * max(places.elements, values.elements) * table.item

# Each reads the gradients, and reads and writes the parameters and the state.
- class: optimizer
  operators:
    weights grads first_moments second_moments: _fused_adam _fused_adamw
    weights grads first_moments: _fused_sgd _fused_adagrad
  type: weights
  flops: weights.elements * if(second_moments.elements, 14, 5)
  bytes: grads.bytes + 2 * (weights.bytes + first_moments.bytes + second_moments.bytes)
