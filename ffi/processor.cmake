# Maps a processor, as a C compiler names it, to the Rust target that runs on it.
include_guard(GLOBAL)

# Sets `target` and `target_cpu` for an M-profile -mcpu or -march. Leaves them unset for any other.
function(salient_select_cortex_m cpu float_abi)
  # The core has no floating-point arithmetic, so only the DSP and MVE extensions matter.
  set(suffix "")
  if(float_abi STREQUAL "hard")
    set(suffix hf)
  endif()
  if(cpu MATCHES "^(cortex-m(0|0plus|1|23)(\\.small-multiply)?|armv6s?-?m|armv8-?m\\.base)(\\+|$)")
    set(target thumbv6m-none-eabi)
  elseif(cpu MATCHES "^(cortex-m3|armv7-?m)(\\+|$)")
    set(target thumbv7m-none-eabi)
  elseif(cpu MATCHES "^(cortex-m[47]|armv7e-?m)(\\+|$)")
    set(target thumbv7em-none-eabi${suffix})
  elseif(cpu MATCHES "^(cortex-m(33|35p|52|55|85)|star-mc1|armv8(\\.1)?-?m\\.main)(\\+|$)")
    set(target thumbv8m.main-none-eabi${suffix})
    # -mcpu includes every optional extension unless it is removed. -march includes none.
    if(cpu MATCHES "\\+nodsp(\\+|$)" OR (cpu MATCHES "^armv" AND NOT cpu MATCHES "\\+(dsp|mve)"))
    elseif(cpu MATCHES "^cortex-m(52|55|85)|\\+mve" AND NOT cpu MATCHES "\\+nomve(\\+|$)")
      set(target_cpu cortex-m55)
    elseif(float_abi STREQUAL "hard")
      set(target_cpu cortex-m33)
    else()
      # -Ctarget-cpu=cortex-m33 permits FPU registers, which soft-float firmware may leave disabled.
      # Armv7E-M is a subset of this processor's instruction set, and includes the DSP extension.
      set(target thumbv7em-none-eabi)
    endif()
  endif()
  set(target "${target}" PARENT_SCOPE)
  set(target_cpu "${target_cpu}" PARENT_SCOPE)
endfunction()

# Sets `target` to the largest Rust target whose extensions the ISA string `march` includes.
function(salient_select_riscv march float_abi)
  # Single-letter extensions, each with an optional version, precede the z, s and x extensions.
  string(REGEX MATCH "^rv32([^zsx]*)" _ "${march}")
  string(REGEX REPLACE "[0-9]+(p[0-9]+)?|_" "" letters "${CMAKE_MATCH_1}")
  string(REPLACE g imafd letters "${letters}")
  # Zca is C without its floating-point loads and stores. Every other Zc extension implies it.
  if(march MATCHES "zc(a|b|d|e|f|mp|mt)([0-9_]|$)")
    string(APPEND letters c)
  endif()
  if(march MATCHES "zaamo" AND march MATCHES "zalrsc")
    string(APPEND letters a)
  endif()

  if(float_abi MATCHES "^(hard|ilp32f)$")
    # The core has no atomics, so the imafc archive also runs without A.
    string(APPEND letters a)
    set(candidates imafc)
  elseif(float_abi STREQUAL "ilp32e" OR letters MATCHES "^e")
    string(APPEND letters e)
    set(candidates emc em e)
  elseif(NOT float_abi STREQUAL "ilp32d")
    set(candidates imac imc im i)
  endif()
  foreach(candidate IN LISTS candidates)
    if(candidate MATCHES "^[${letters}]+$")
      set(target riscv32${candidate}-unknown-none-elf PARENT_SCOPE)
      return()
    endif()
  endforeach()
  message(FATAL_ERROR "Rust has no bare-metal target for -march=${march} -mabi=${float_abi}. "
    "Use -mabi=ilp32, or name a target specification in SALIENT_RUST_TARGET")
endfunction()

# salient_select_target(<prefix> <cpu> <float_abi> <rust_target>)
#
# `cpu` is a value of -mcpu or -march, an Espressif chip, or `host`. `float_abi` is a value of
# -mfloat-abi or -mabi, and may be empty. A non-empty `rust_target` overrides both. Sets:
#
#   <prefix>_TARGET   the Rust target
#   <prefix>_FLAGS    the flags for rustc
#   <prefix>_VARIANT  the archive's subdirectory in a release bundle's lib/
#   <prefix>_TOOLS    the usual prefix of GNU binutils
function(salient_select_target prefix cpu float_abi rust_target)
  set(target "")
  set(target_cpu "")
  set(requested_cpu "${cpu}")
  if(cpu MATCHES "^esp32c[23]$")
    set(cpu rv32imc)
  elseif(cpu MATCHES "^(esp32(c5|c6|c61|h2|h21)|hazard3.*)$")
    set(cpu rv32imac)
  elseif(cpu MATCHES "^esp32(h4|p4.*|s31)$")
    set(cpu rv32imafc)
    if(NOT float_abi)
      set(float_abi ilp32f)
    endif()
  endif()
  string(REGEX REPLACE "^rvi20u32" rv32i cpu "${cpu}")

  if(rust_target)
    set(target "${rust_target}")
  elseif(NOT float_abi MATCHES "^(soft|softfp|hard|ilp32[efd]?)?$")
    message(FATAL_ERROR "The float ABI is '${float_abi}': "
      "it must be soft, softfp, hard, ilp32, ilp32e or ilp32f")
  elseif(cpu MATCHES "^rv32[ieg]")
    salient_select_riscv("${cpu}" "${float_abi}")
  elseif(cpu MATCHES "^esp32(s[23])?$")
    set(target xtensa-${cpu}-none-elf)
  elseif(cpu MATCHES "^(aarch64|cortex-a(3[45]|5[357]|7[2-8]|[57][0-9]0))([+.]|$)")
    set(target aarch64-unknown-none)
  elseif(cpu STREQUAL "host")
    find_program(SALIENT_RUSTC rustc HINTS "$ENV{HOME}/.cargo/bin" REQUIRED)
    execute_process(COMMAND "${SALIENT_RUSTC}" --print host-tuple
      OUTPUT_VARIABLE target OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)
  else()
    salient_select_cortex_m("${cpu}" "${float_abi}")
  endif()
  if(NOT target)
    message(FATAL_ERROR "The processor is '${requested_cpu}': it must be a Cortex-M or 64-bit "
      "Cortex-A -mcpu, an M-profile or RV32 -march, an ESP32 chip, or host. "
      "For another, set SALIENT_RUST_TARGET")
  endif()

  set(tools "")
  if(target MATCHES "^thumb")
    set(tools arm-none-eabi-)
  elseif(target MATCHES "^riscv32")
    set(tools riscv64-unknown-elf-)
  elseif(target MATCHES "^aarch64-unknown-none")
    set(tools aarch64-none-elf-)
  elseif(target MATCHES "^xtensa-([a-z0-9]+)-")
    set(tools xtensa-${CMAKE_MATCH_1}-elf-)
  endif()
  set(${prefix}_TOOLS "${tools}" PARENT_SCOPE)
  set(${prefix}_TARGET "${target}" PARENT_SCOPE)
  if(target_cpu)
    set(${prefix}_FLAGS "-Ctarget-cpu=${target_cpu}" PARENT_SCOPE)
    set(${prefix}_VARIANT "${target}-${target_cpu}" PARENT_SCOPE)
  else()
    set(${prefix}_FLAGS "" PARENT_SCOPE)
    set(${prefix}_VARIANT "${target}" PARENT_SCOPE)
  endif()
endfunction()
