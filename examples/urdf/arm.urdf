<?xml version="1.0"?>
<!-- SPDX-License-Identifier: Apache-2.0 -->
<!-- A made-up arm of four joints. -->
<robot name="arm">
  <link name="base"/>
  <link name="shoulder">
    <inertial>
      <origin xyz="0.01 0 0.12"/>
      <mass value="3.0"/>
      <inertia ixx="0.06" ixy="0" ixz="0" iyy="0.06" iyz="0" izz="0.006"/>
    </inertial>
  </link>
  <joint name="shoulder_joint" type="revolute">
    <parent link="base"/>
    <child link="shoulder"/>
    <origin xyz="0 0 0.1"/>
    <axis xyz="0 0 1"/>
    <limit lower="-3" upper="3" effort="50" velocity="3"/>
  </joint>
  <link name="upper_arm">
    <inertial>
      <origin xyz="0.01 0 0.12"/>
      <mass value="2.5"/>
      <inertia ixx="0.05" ixy="0" ixz="0" iyy="0.05" iyz="0" izz="0.005"/>
    </inertial>
  </link>
  <joint name="upper_arm_joint" type="revolute">
    <parent link="shoulder"/>
    <child link="upper_arm"/>
    <origin xyz="0 0 0.15"/>
    <axis xyz="0 1 0"/>
    <limit lower="-3" upper="3" effort="50" velocity="3"/>
  </joint>
  <link name="forearm">
    <inertial>
      <origin xyz="0.01 0 0.12"/>
      <mass value="1.5"/>
      <inertia ixx="0.03" ixy="0" ixz="0" iyy="0.03" iyz="0" izz="0.003"/>
    </inertial>
  </link>
  <joint name="forearm_joint" type="revolute">
    <parent link="upper_arm"/>
    <child link="forearm"/>
    <origin xyz="0 0 0.4"/>
    <axis xyz="0 1 0"/>
    <limit lower="-3" upper="3" effort="50" velocity="3"/>
  </joint>
  <link name="wrist">
    <inertial>
      <origin xyz="0.01 0 0.12"/>
      <mass value="0.5"/>
      <inertia ixx="0.01" ixy="0" ixz="0" iyy="0.01" iyz="0" izz="0.001"/>
    </inertial>
  </link>
  <joint name="wrist_joint" type="revolute">
    <parent link="forearm"/>
    <child link="wrist"/>
    <origin xyz="0 0 0.35"/>
    <axis xyz="0 0 1"/>
    <limit lower="-3" upper="3" effort="50" velocity="3"/>
  </joint>
</robot>
