# SPDX-License-Identifier: Apache-2.0
# The models of control/models.cc in CasADi, as generated C that gcc compiles.

import subprocess
from collections.abc import Callable
from pathlib import Path
from typing import Any

import casadi as ca
import casadi_templated

Matrix = Any  # CasADi's symbolic or numeric matrix.

# The twist, offset, mass, centre and inertia of each link, as in examples/mpc/arm.cc.
LINKS = [
    (0, (0, 0, 0.36), 4.0, (0, -0.03, -0.08), (0.1, 0.09, 0.02)),
    (-1, (0, 0, 0), 4.0, (0.0003, -0.059, 0.042), (0.05, 0.018, 0.044)),
    (1, (0, -0.42, 0), 3.0, (0, 0.03, -0.085), (0.08, 0.075, 0.01)),
    (1, (0, 0, 0), 2.7, (0, 0.067, 0.034), (0.03, 0.01, 0.029)),
    (-1, (0, 0.4, 0), 1.7, (0.0001, 0.021, -0.14), (0.02, 0.018, 0.005)),
    (-1, (0, 0, 0), 1.8, (0, 0.0006, 0.0004), (0.005, 0.0036, 0.0047)),
    (1, (0, -0.126, 0), 1.2, (0.02, 0, 0.05), (0.01, 0.01, 0.008)),
]
Z = ca.DM([0, 0, 1])


def rotation(twist: float, angle: Matrix) -> Matrix:
    c, s, level = ca.cos(angle), ca.sin(angle), float(twist == 0)
    tilt = ca.DM([[1, 0, 0], [0, level, -twist], [0, twist, level]])
    return tilt @ ca.blockcat([[c, -s, 0], [s, c, 0], [0, 0, 1]])


def pose(angles: Matrix) -> Matrix:
    result = ca.SX.eye(4)
    for i, (twist, offset, *_) in enumerate(LINKS):
        top = ca.horzcat(rotation(twist, angles[i]), ca.DM(offset))
        result = result @ ca.vertcat(top, ca.DM([[0, 0, 0, 1]]))
    return result


def newton_euler(angles: Matrix, speeds: Matrix, accelerations: Matrix, gravity: float) -> Matrix:
    cross = ca.cross
    spin, spin_rate, acceleration = ca.SX(0 * Z), ca.SX(0 * Z), ca.SX(gravity * Z)
    rotations, forces, moments = [], [], []
    for i, (twist, origin, mass, middle, diagonal) in enumerate(LINKS):
        offset, centre, inertia = ca.DM(origin), ca.DM(middle), ca.diag(ca.DM(diagonal))
        rotations.append(rotation(twist, angles[i]))
        back = rotations[i].T
        acceleration += cross(spin_rate, offset) + cross(spin, cross(spin, offset))
        acceleration = back @ acceleration
        carried = back @ spin
        spin_rate = back @ spin_rate + cross(carried, speeds[i] * Z) + accelerations[i] * Z
        spin = carried + speeds[i] * Z
        at_centre = acceleration + cross(spin_rate, centre) + cross(spin, cross(spin, centre))
        forces.append(mass * at_centre)
        moments.append(inertia @ spin_rate + cross(spin, inertia @ spin) + cross(centre, forces[i]))
    for i in range(len(LINKS) - 1, 0, -1):
        force = rotations[i] @ forces[i]
        forces[i - 1] += force
        moments[i - 1] += rotations[i] @ moments[i] + cross(ca.DM(LINKS[i][1]), force)
    return ca.vertcat(*(moment[2] for moment in moments))


def torques(point: Matrix) -> Matrix:
    return newton_euler(point[:7], point[7:14], point[14:], 9.81)


def arm_step(point: Matrix) -> Matrix:
    angles, speeds, rest, dt = point[:7], point[7:14], ca.DM.zeros(7), 0.01
    units = ca.densify(ca.DM.eye(7))
    mass = ca.horzcat(*(newton_euler(angles, rest, units[:, i], 0) for i in range(7)))
    faster = speeds + dt * ca.solve(mass, point[14:] - newton_euler(angles, speeds, rest, 9.81))
    return ca.vertcat(angles + dt * faster, faster)


def product(a: Matrix, b: Matrix) -> Matrix:
    u, v = a[1:], b[1:]
    return ca.vertcat(a[0] * b[0] - ca.dot(u, v), a[0] * v + b[0] * u + ca.cross(u, v))


def conjugate(q: Matrix) -> Matrix:
    return ca.vertcat(q[0], -q[1:])


def rotated(q: Matrix, v: Matrix) -> Matrix:
    twice = 2 * ca.cross(q[1:], v)
    return v + q[0] * twice + ca.cross(q[1:], twice)


def quadrotor(point: Matrix) -> Matrix:
    inertia = ca.DM([0.01, 0.012, 0.02])
    levers = ca.DM([[0, 0.2, 0, -0.2], [-0.2, 0, 0.2, 0], [0.02, -0.02, 0.02, -0.02]])
    start, thrusts, dt = point[:13], point[13:], 0.02

    def rates(state: Matrix) -> Matrix:
        attitude, spin = state[3:7], state[10:]
        return ca.vertcat(
            state[7:10],
            0.5 * product(attitude, ca.vertcat(0, spin)),
            rotated(attitude, Z * ca.sum1(thrusts) / 1.3) - 9.81 * Z,
            (levers @ thrusts - ca.cross(spin, inertia * spin)) / inertia,
        )

    k1 = rates(start)
    k2 = rates(start + dt / 2 * k1)
    k3 = rates(start + dt / 2 * k2)
    k4 = rates(start + dt * k3)
    return start + dt / 6 * (k1 + 2 * k2 + 2 * k3 + k4)


def edge(poses: Matrix, measured: Matrix, weights: Matrix) -> Matrix:
    back = conjugate(poses[3:7])
    moved = rotated(back, poses[7:10] - poses[:3]) - measured[:3]
    turned = product(conjugate(measured[3:]), product(back, poses[10:]))
    length = ca.norm_2(turned[1:])
    return weights @ ca.vertcat(moved, 2 * ca.atan2(length, turned[0]) / length * turned[1:])


def kalman(mean: Matrix, covariance: Matrix, f: Matrix, h: Matrix, measured: Matrix) -> Matrix:
    mean, covariance = f @ mean, f @ covariance @ f.T + 0.01 * ca.DM.eye(12)
    seen = h @ covariance
    gain = ca.solve(seen @ h.T + 0.1 * ca.DM.eye(6), seen).T
    return [mean + gain @ (measured - h @ mean), covariance - gain @ seen]


def functions() -> dict[str, ca.Function]:
    """CasADi's matrices are column-major, so each is transposed on its way in and out."""
    made = {}

    def add(name: str, shapes: list[tuple[int, int]], f: Callable[..., list[Matrix]]) -> None:
        inputs = [ca.SX.sym(f"in{i}", n, m) for i, (m, n) in enumerate(shapes)]
        outputs = [ca.densify(y.T) for y in f(*(x.T for x in inputs))]
        made[name] = ca.Function(name, inputs, outputs, {"cse": True})

    def add_with_jacobian(
        name: str, shapes: list[tuple[int, int]], f: Callable[..., Matrix]
    ) -> None:
        add(name, shapes, lambda *x: [f(*x)])
        add(f"{name}_jacobian", shapes, lambda *x: [ca.jacobian(ca.cse(ca.vec(f(*x).T)), x[0])])

    add_with_jacobian("kinematics", [(7, 1)], pose)
    add_with_jacobian("torques", [(21, 1)], torques)
    add_with_jacobian("arm_step", [(21, 1)], arm_step)
    add_with_jacobian("quadrotor", [(17, 1)], quadrotor)
    add_with_jacobian("edge", [(14, 1), (7, 1), (6, 6)], edge)
    add("filter", [(12, 1), (12, 12), (12, 12), (6, 12), (6, 1)], kalman)
    add("arm_linearized", [(21, 1)], lambda x: [y := ca.cse(arm_step(x)), ca.jacobian(y, x)])
    for model, length in casadi_templated.VECTOR_MODELS:
        add_with_jacobian(model.__name__, [(length, 1)], model)
    add("inertial", [(15, 15), (9, 1)], casadi_templated.inertial)
    return made


def compile_one(folder: Path, function: ca.Function) -> None:
    """Writes NAME.so."""
    name = function.name()
    generator = ca.CodeGenerator(f"{name}.c")
    generator.add(function)
    generator.generate(f"{folder}/")
    flags = ["-O2", "-march=native", "-fPIC", "-shared"]
    subprocess.run(["gcc", *flags, f"{name}.c", "-o", f"{name}.so", "-lm"], cwd=folder, check=True)


def compile_all(folder: Path) -> None:
    for function in functions().values():
        compile_one(folder, function)
