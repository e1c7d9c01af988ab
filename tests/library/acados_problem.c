// SPDX-License-Identifier: Apache-2.0
// Has acados bring a pendulum to rest with a bounded torque, and prints the controls. The model is
// the functions `step` and `linearize`, in CasADi's form.

#include <acados_c/external_function_interface.h>
#include <acados_c/ocp_nlp_interface.h>
#include <stdio.h>

enum { kSteps = 20, kStates = 2 };

#define FUNCTION(f)                                                                        \
  int f(const double**, double**, int*, double*, void*), f##_work(int*, int*, int*, int*); \
  int f##_n_in(void), f##_n_out(void);                                                     \
  const int *f##_sparsity_in(int), *f##_sparsity_out(int);                                 \
  static external_function_casadi f##_function = {.casadi_fun = f,                         \
                                                  .casadi_work = f##_work,                 \
                                                  .casadi_n_in = f##_n_in,                 \
                                                  .casadi_n_out = f##_n_out,               \
                                                  .casadi_sparsity_in = f##_sparsity_in,   \
                                                  .casadi_sparsity_out = f##_sparsity_out}

FUNCTION(step);
FUNCTION(linearize);

static ocp_nlp_dims* Sizes(ocp_nlp_config* config) {
  ocp_nlp_dims* dims = ocp_nlp_dims_create(config);
  int states[kSteps + 1], controls[kSteps + 1], none[kSteps + 1] = {0};
  for (int i = 0; i <= kSteps; ++i) states[i] = kStates, controls[i] = i < kSteps;
  ocp_nlp_dims_set_opt_vars(config, dims, "nx", states);
  ocp_nlp_dims_set_opt_vars(config, dims, "nu", controls);
  ocp_nlp_dims_set_opt_vars(config, dims, "nz", none);
  ocp_nlp_dims_set_opt_vars(config, dims, "ns", none);
  for (int i = 0; i <= kSteps; ++i) {
    int residuals = kStates + controls[i];
    ocp_nlp_dims_set_cost(config, dims, i, "ny", &residuals);
    ocp_nlp_dims_set_constraints(config, dims, i, "nbx", i == 0 ? states : none);
    ocp_nlp_dims_set_constraints(config, dims, i, "nbu", controls + i);
  }
  return dims;
}

int main(void) {
  ocp_nlp_plan_t* plan = ocp_nlp_plan_create(kSteps);
  plan->nlp_solver = SQP;
  plan->ocp_qp_solver_plan.qp_solver = PARTIAL_CONDENSING_HPIPM;
  plan->relaxed_ocp_qp_solver_plan.qp_solver = PARTIAL_CONDENSING_HPIPM;
  for (int i = 0; i <= kSteps; ++i) {
    plan->nlp_cost[i] = LINEAR_LS;
    plan->nlp_constraints[i] = BGH;
    if (i < kSteps) plan->nlp_dynamics[i] = DISCRETE_MODEL;
  }
  ocp_nlp_config* config = ocp_nlp_config_create(*plan);
  ocp_nlp_dims* dims = Sizes(config);
  ocp_nlp_in* in = ocp_nlp_in_create(config, dims);
  ocp_nlp_out* out = ocp_nlp_out_create(config, dims);
  external_function_opts function_options;
  external_function_opts_set_to_default(&function_options);
  external_function_casadi_create(&step_function, &function_options);
  external_function_casadi_create(&linearize_function, &function_options);

  double start[] = {1, 0}, low = -6, high = 6, target[3] = {0};
  double weights[] = {10, 0, 0, 0, 1, 0, 0, 0, 0.1}, of_state[] = {1, 0, 0, 0, 1, 0};
  double of_control[] = {0, 0, 1}, identity[] = {1, 0, 0, 1};
  int indices[] = {0, 1};
  for (int i = 0; i <= kSteps; ++i) {
    ocp_nlp_cost_model_set(config, dims, in, i, "W", i < kSteps ? weights : identity);
    ocp_nlp_cost_model_set(config, dims, in, i, "Vx", i < kSteps ? of_state : identity);
    ocp_nlp_cost_model_set(config, dims, in, i, "yref", target);
    if (i == kSteps) break;
    ocp_nlp_cost_model_set(config, dims, in, i, "Vu", of_control);
    ocp_nlp_dynamics_model_set(config, dims, in, i, "disc_dyn_fun", &step_function);
    ocp_nlp_dynamics_model_set(config, dims, in, i, "disc_dyn_fun_jac", &linearize_function);
    ocp_nlp_constraints_model_set(config, dims, in, out, i, "idxbu", indices);
    ocp_nlp_constraints_model_set(config, dims, in, out, i, "lbu", &low);
    ocp_nlp_constraints_model_set(config, dims, in, out, i, "ubu", &high);
  }
  ocp_nlp_constraints_model_set(config, dims, in, out, 0, "idxbx", indices);
  ocp_nlp_constraints_model_set(config, dims, in, out, 0, "lbx", start);
  ocp_nlp_constraints_model_set(config, dims, in, out, 0, "ubx", start);

  void* options = ocp_nlp_solver_opts_create(config, dims);
  int iterations = 100;
  ocp_nlp_solver_opts_set(config, options, "max_iter", &iterations);
  ocp_nlp_solver* solver = ocp_nlp_solver_create(config, dims, options, in);
  ocp_nlp_precompute(solver, in, out);
  const int status = ocp_nlp_solve(solver, in, out);
  for (int i = 0; i < kSteps; ++i) {
    double control = 0;
    ocp_nlp_out_get(config, dims, out, i, "u", &control);
    printf("%.17g\n", control);
  }
  return status;
}
