# SPDX-License-Identifier: Apache-2.0
# The models of control/templated.h in CasADi.

from collections.abc import Callable
from typing import Any

import casadi as ca

Matrix = Any  # CasADi's symbolic or numeric matrix.
sin, cos = ca.sin, ca.cos


def runge_kutta(x: Matrix, dt: float, rates: Callable[[Matrix], Matrix]) -> Matrix:
    k1 = rates(x)
    k2 = rates(x + dt / 2 * k1)
    k3 = rates(x + dt / 2 * k2)
    return x + dt / 6 * (k1 + 2 * k2 + 2 * k3 + rates(x + dt * k3))


def euler_rotation(angles: Matrix) -> Matrix:
    c, s = ([f(angles[i]) for i in range(3)] for f in (cos, sin))
    x = ca.blockcat([[1, 0, 0], [0, c[0], -s[0]], [0, s[0], c[0]]])
    y = ca.blockcat([[c[1], 0, s[1]], [0, 1, 0], [-s[1], 0, c[1]]])
    z = ca.blockcat([[c[2], -s[2], 0], [s[2], c[2], 0], [0, 0, 1]])
    return z @ y @ x


def camera(x: Matrix) -> Matrix:
    turn, point = x[:3], x[9:]
    angle = ca.norm_2(turn)
    axis = turn / angle
    turned = point * cos(angle) + ca.cross(axis, point) * sin(angle)
    turned += axis * (ca.dot(axis, point) * (1 - cos(angle)))
    seen = ca.if_else(ca.sumsqr(turn) > 1e-15, turned, point + ca.cross(turn, point)) + x[3:6]
    flat = -seen[:2] / seen[2]
    square = ca.sumsqr(flat)
    return flat * (x[6] * (1 + square * (x[7] + x[8] * square)))


def cart(point: Matrix) -> Matrix:
    def rates(x: Matrix) -> Matrix:
        a, b, c = 0.45 * cos(x[1]), 0.15 * cos(x[2]), 0.075 * cos(x[1] - x[2])
        force = ca.vertcat(
            point[6] + 0.45 * sin(x[1]) * x[4] * x[4] + 0.15 * sin(x[2]) * x[5] * x[5],
            4.4 * sin(x[1]) - 0.075 * sin(x[1] - x[2]) * x[5] * x[5],
            1.5 * sin(x[2]) + 0.075 * sin(x[1] - x[2]) * x[4] * x[4],
        )
        mass = ca.blockcat([[2.1, a, b], [a, 0.2, c], [b, c, 0.06]])
        return ca.vertcat(x[3:], ca.solve(mass, force))

    return runge_kutta(point[:6], 0.01, rates)


def car(point: Matrix) -> Matrix:
    def rates(x: Matrix) -> Matrix:
        forward, steer = 10 + x[3], point[6]
        front = 5000 * sin(1.3 * ca.atan(9 * (steer - ca.atan2(x[4] + 1.2 * x[5], forward))))
        rear = 5500 * sin(1.3 * ca.atan(10 * ca.atan2(1.4 * x[5] - x[4], forward)))
        return ca.vertcat(
            forward * cos(x[2]) - x[4] * sin(x[2]),
            forward * sin(x[2]) + x[4] * cos(x[2]),
            x[5],
            (3000 * point[7] - 0.4 * forward * forward - front * sin(steer)) / 1400 + x[4] * x[5],
            (rear + front * cos(steer)) / 1400 - forward * x[5],
            (1.2 * front * cos(steer) - 1.4 * rear) / 2500,
        )

    return runge_kutta(point[:6], 0.02, rates)


def quadruped(point: Matrix) -> Matrix:
    inertia = ca.DM([0.07, 0.26, 0.24])

    def rates(x: Matrix) -> Matrix:
        spin, force, moment = x[9:], ca.DM([0, 0, -9.81 * 12]), ca.DM.zeros(3)
        for leg in range(4):
            foot = ca.DM([0.2 if leg < 2 else -0.2, -0.1 if leg % 2 else 0.1, 0])
            push = point[12 + 3 * leg : 15 + 3 * leg]
            force, moment = force + push, moment + ca.cross(foot - x[:3], push)
        s, c, t = sin(x[3]), cos(x[3]), ca.tan(x[4])
        to_angles = ca.blockcat([[1, s * t, c * t], [0, c, -s], [0, s / cos(x[4]), c / cos(x[4])]])
        net = euler_rotation(x[3:6]).T @ moment - ca.cross(spin, spin * inertia)
        return ca.vertcat(x[6:9], to_angles @ spin, force / 12, net / inertia)

    return runge_kutta(point[:12], 0.02, rates)


def hand_eye(x: Matrix) -> Matrix:
    lengths, offsets = [0, -0.425, -0.392, 0, 0, 0], [0.089, 0, 0, 0.109, 0.095, 0.082]
    pose = ca.SX.eye(4)
    for i, twist in enumerate([1, 0, 0, 1, -1, 0]):
        c, s, level = cos(x[i]), sin(x[i]), float(twist == 0)
        turn = ca.blockcat([[c, -s, 0, 0], [s, c, 0, 0], [0, 0, 1, offsets[i]], [0, 0, 0, 1]])
        link: Any = [
            [1, 0, 0, lengths[i]],
            [0, level, -twist, 0],
            [0, twist, level, 0],
            [0, 0, 0, 1],
        ]
        pose = pose @ turn @ ca.DM(link)
    seen = pose[:3, :3].T @ (x[6:] - pose[:3, 3])
    pixel = ca.DM([[600, 0, 320], [0, 600, 240], [0, 0, 1]]) @ seen
    return pixel[:2] / pixel[2]


def inertial(covariance: Matrix, x: Matrix) -> list[Matrix]:
    dt, rotation, one, step = 0.005, euler_rotation(x[:3]), ca.SX.eye(3), ca.SX.eye(15)
    step[0:3, 3:6] = dt * one
    step[3:6, 6:9] = -dt * (rotation @ ca.skew(x[3:6]))
    step[3:6, 9:12] = -dt * rotation
    step[6:9, 6:9] = one - dt * ca.skew(x[6:])
    step[6:9, 12:15] = -dt * one
    return [step @ covariance @ step.T + 1e-4 * ca.SX.eye(15)]


# With the length of each one's argument.
VECTOR_MODELS = [(camera, 12), (cart, 7), (car, 8), (quadruped, 24), (hand_eye, 9)]
