target_sources(tenzr PRIVATE
  axes.cc creation.cc einsum.cc element_op.cc elementwise.cc indexing.cc joining.cc kinks.cc maths.cc moments.cc
  operators.cc products.cc promotion.cc range_check.cc ravel.cc reductions.cc sets.cc shape.cc
  skipping.cc sorting.cc statistics.cc types.cc)
