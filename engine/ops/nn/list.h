/* The ops of torch.nn.functional. */
/* clang-format off */
HUSK_UNARY(logsigmoid)
HUSK_UNARY(exact_gelu)
HUSK_BINARY(gelu_backward)
HUSK_OP(standardize, (HuskTensor *self, int64_t dim, double eps),
        IN(self), ARGS(INT(dim), REAL(eps)))
HUSK_OP(standardize_backward, (HuskTensor *grad, HuskTensor *self, int64_t dim, double eps),
        IN(grad, self), ARGS(INT(dim), REAL(eps)))
HUSK_BINARY(surprise)
HUSK_BINARY(weigh_gradient)
HUSK_OP(dropout, (HuskTensor *self, double p, bool training),
        IN(self), ARGS(REAL(p), FLAG(training)))

/* activations.c */
HUSK_SCRIPT_OP(leaky_relu)
HUSK_SCRIPT_OP(prelu)
HUSK_SCRIPT_OP(hardtanh)
HUSK_SCRIPT_OP(relu6)
HUSK_SCRIPT_OP(threshold)
HUSK_SCRIPT_OP(hardsigmoid)
HUSK_SCRIPT_OP(hardswish)
HUSK_SCRIPT_OP(hardshrink)
HUSK_SCRIPT_OP(softshrink)
HUSK_SCRIPT_OP(elu)
HUSK_SCRIPT_OP(celu)
HUSK_SCRIPT_OP(selu)
HUSK_SCRIPT_OP(softplus)
HUSK_SCRIPT_OP(mish)
HUSK_SCRIPT_OP(silu)
HUSK_SCRIPT_OP(gelu)
HUSK_SCRIPT_OP(softsign)
HUSK_SCRIPT_OP(tanhshrink)
HUSK_SCRIPT_OP(glu)

/* attention.c */
HUSK_SCRIPT_OP(scaled_dot_product_attention)

/* convolution.c */
HUSK_SCRIPT_OP(convolution_image)
HUSK_SCRIPT_OP(convolution_filters)
HUSK_SCRIPT_OP(convolution_response)
HUSK_SCRIPT_OP(conv1d)
HUSK_SCRIPT_OP(conv1d_named)
HUSK_SCRIPT_OP(conv_transpose1d)
HUSK_SCRIPT_OP(conv2d)
HUSK_SCRIPT_OP(conv2d_named)
HUSK_SCRIPT_OP(conv_transpose2d)
HUSK_SCRIPT_OP(conv3d)
HUSK_SCRIPT_OP(conv3d_named)
HUSK_SCRIPT_OP(conv_transpose3d)

/* dropout.c */
HUSK_SCRIPT_OP(dropout1d)
HUSK_SCRIPT_OP(dropout2d)
HUSK_SCRIPT_OP(dropout3d)

/* embedding.c */
HUSK_SCRIPT_OP(embedding)
HUSK_SCRIPT_OP(one_hot)

/* losses.c */
HUSK_SCRIPT_OP(mse_loss)
HUSK_SCRIPT_OP(l1_loss)
HUSK_SCRIPT_OP(huber_loss)
HUSK_SCRIPT_OP(smooth_l1_loss)
HUSK_SCRIPT_OP(binary_cross_entropy)
HUSK_SCRIPT_OP(binary_cross_entropy_with_logits)
HUSK_SCRIPT_OP(nll_loss)
HUSK_SCRIPT_OP(cross_entropy)
HUSK_SCRIPT_OP(kl_div)
HUSK_SCRIPT_OP(soft_margin_loss)
HUSK_SCRIPT_OP(margin_ranking_loss)

/* normalization.c */
HUSK_SCRIPT_OP(layer_norm)
HUSK_SCRIPT_OP(rms_norm)
HUSK_SCRIPT_OP(group_norm)
HUSK_SCRIPT_OP(batch_norm)
HUSK_SCRIPT_OP(instance_norm)
HUSK_SCRIPT_OP(normalize)
HUSK_SCRIPT_OP(cosine_similarity)
HUSK_SCRIPT_OP(pairwise_distance)

/* pooling.c */
HUSK_SCRIPT_OP(peak_positions)
HUSK_SCRIPT_OP(max_pool1d)
HUSK_SCRIPT_OP(max_pool1d_with_indices)
HUSK_SCRIPT_OP(adaptive_max_pool1d)
HUSK_SCRIPT_OP(adaptive_max_pool1d_with_indices)
HUSK_SCRIPT_OP(avg_pool1d)
HUSK_SCRIPT_OP(adaptive_avg_pool1d)
HUSK_SCRIPT_OP(max_pool2d)
HUSK_SCRIPT_OP(max_pool2d_with_indices)
HUSK_SCRIPT_OP(adaptive_max_pool2d)
HUSK_SCRIPT_OP(adaptive_max_pool2d_with_indices)
HUSK_SCRIPT_OP(avg_pool2d)
HUSK_SCRIPT_OP(adaptive_avg_pool2d)
HUSK_SCRIPT_OP(max_pool3d)
HUSK_SCRIPT_OP(max_pool3d_with_indices)
HUSK_SCRIPT_OP(adaptive_max_pool3d)
HUSK_SCRIPT_OP(adaptive_max_pool3d_with_indices)
HUSK_SCRIPT_OP(avg_pool3d)
HUSK_SCRIPT_OP(adaptive_avg_pool3d)

/* resampling.c */
HUSK_SCRIPT_OP(pad)
HUSK_SCRIPT_OP(resample)
