// SPDX-License-Identifier: Apache-2.0
// The least that starts newlib on a Cortex-M board under QEMU.

#include <stdint.h>

void _start(void);

static void Reset(void) {
  *(volatile uint32_t*)0xE000ED88 |= 0xFU << 20;  // Turns the floating-point unit on.
  __asm__ volatile("dsb\n isb");
  _start();
}

// The first stack, and where to begin. The linker puts this at address 0.
__attribute__((section(".vectors"), used))
const void* const kVectors[] = {(void*)0x20010000, Reset};
