# SPDX-License-Identifier: Apache-2.0
# The problem of examples/collocation in CasADi.

from typing import Any

import casadi as ca
import casadi_models
import numpy as np

KNOTS, INTERVAL, MAX_TORQUE = 96, 1 / 95, 40
GOAL = [1.2, 0.5, -0.4, -0.9, 0.3, 0.7, -0.5]


def problem() -> dict[str, Any]:
    """A knot's torques are a scalar graph that is mapped, so that the generated C stays small."""
    point = ca.SX.sym("point", 21)
    at_knot = ca.Function("torques", [point], [casadi_models.torques(point)], {"cse": True})
    x = ca.MX.sym("x", 21 * KNOTS)
    knots = ca.reshape(x, 21, KNOTS)
    torques, states, rates = at_knot.map(KNOTS)(knots), knots[:14, :], knots[7:, :]
    defects = states[:, 1:] - states[:, :-1] - INTERVAL / 2 * (rates[:, 1:] + rates[:, :-1])
    cost = INTERVAL * (0.01 * ca.sumsqr(torques) + 0.1 * ca.sumsqr(knots[14:, :]))
    return {"x": x, "f": cost, "g": ca.veccat(defects, torques)}


def derivatives() -> dict[str, ca.Function]:
    """Transposed, so that the entries are in Tenzr's order."""
    x, cost, constraints = problem().values()
    weight, multipliers = ca.MX.sym("weight"), ca.MX.sym("multipliers", constraints.numel())
    hessian = ca.triu(ca.hessian(weight * cost + ca.dot(multipliers, constraints), x)[0])
    return {
        "jacobian": ca.Function("jacobian", [x], [ca.jacobian(constraints, x).T]),
        "hessian": ca.Function("hessian", [x, weight, multipliers], [hessian]),
    }


def least_cost() -> float:
    guess, freedom = np.zeros((KNOTS, 21)), np.full((KNOTS, 21), np.inf)
    guess[:, :7], freedom[[0, -1], :14] = np.linspace(0, GOAL, KNOTS), 0
    most = np.repeat([0, MAX_TORQUE], [14 * (KNOTS - 1), 7 * KNOTS])
    solver = ca.nlpsol("solver", "ipopt", problem(), {"ipopt.print_level": 0, "print_time": False})
    start, room = guess.ravel(), freedom.ravel()
    return float(solver(x0=start, lbx=start - room, ubx=start + room, lbg=-most, ubg=most)["f"])
