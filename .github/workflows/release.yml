name: Release

on:
  push:
    tags: ["v*"]

permissions:
  contents: read

env:
  RUSTUP_TOOLCHAIN: "1.100"

jobs:
  bundle:
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@v7
      - run: |
          rustup toolchain install "$RUSTUP_TOOLCHAIN" --profile minimal
          xargs rustup target add <tests/targets.txt
          sudo apt-get update
          sudo apt-get install --no-install-recommends binutils-arm-none-eabi binutils-riscv64-unknown-elf lld llvm
      - name: Check that the tag is the crates' version
        run: test "v$(cargo pkgid -p salient-core | sed 's/.*[@#]//')" = "$GITHUB_REF_NAME"
      - uses: esp-rs/xtensa-toolchain@v1.7
        with:
          buildtargets: esp32,esp32s2,esp32s3
      - run: cmake -DOUTPUT_DIRECTORY=dist -P packaging/bundle.cmake
      - uses: actions/upload-artifact@v7
        with:
          name: bundle
          path: dist/*.zip

  desktop:
    strategy:
      matrix:
        runner: [ubuntu-24.04, ubuntu-24.04-arm, macos-latest, windows-latest]
    runs-on: ${{ matrix.runner }}
    defaults:
      run:
        shell: bash
    steps:
      - uses: actions/checkout@v7
      - uses: actions/setup-python@v7
        with:
          python-version: "3.13"
      - run: rustup toolchain install "$RUSTUP_TOOLCHAIN" --profile minimal
      - name: Build the CLI
        run: |
          cargo install --locked --path host --root cli --no-track
          cp LICENSE-APACHE LICENSE-MIT cli/bin
          cp core/weights/README.md cli/bin/weights.md
          mkdir dist
          tar -czf "dist/salient-cli-${GITHUB_REF_NAME#v}-$(rustc --print host-tuple).tar.gz" -C cli/bin .
      - name: Build the wheel
        uses: PyO3/maturin-action@v1
        with:
          args: --release --locked --manifest-path python/Cargo.toml --out wheels
          manylinux: "2_28"
          rust-toolchain: ${{ env.RUSTUP_TOOLCHAIN }}
      - run: cp wheels/*.whl dist
      - uses: actions/upload-artifact@v7
        with:
          name: ${{ matrix.runner }}
          path: dist

  release:
    needs: [bundle, desktop]
    runs-on: ubuntu-24.04
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v8
        with:
          merge-multiple: true
      - name: Create a draft release
        env:
          GH_REPO: ${{ github.repository }}
          GH_TOKEN: ${{ github.token }}
        run: |
          sha256sum -- salient* >SHA256SUMS
          gh release create "$GITHUB_REF_NAME" --draft --verify-tag --generate-notes -- *
