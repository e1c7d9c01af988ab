tenzr_add_test(transforms accumulation_test.cc autodiff_test.cc captures_test.cc control_flow_test.cc custom_test.cc errors_test.cc
               changing_shapes_test.cc in_place_test.cc looking_inside_test.cc user_op_test.cc vmap_test.cc
               while_gradient_test.cc)
