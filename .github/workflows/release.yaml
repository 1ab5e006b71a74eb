name: Release

on:
  push:
    tags: ["v*"]

permissions: {}

env:
  RUST: "1.95"

jobs:
  build:
    strategy:
      matrix:
        runner: [ubuntu-24.04, ubuntu-24.04-arm, macos-15-intel, macos-15]
    runs-on: ${{ matrix.runner }}
    timeout-minutes: 120
    permissions:
      contents: read
    steps:
      - uses: actions/checkout@v6
        with:
          persist-credentials: false
      - name: Install Rust
        run: |
          rustup toolchain install "$RUST" --profile minimal
          rustup default "$RUST"
      - name: Check that the tag is the version
        run: |
          id=$(cargo pkgid --locked --package bellows-cli)
          if [ "v${id##*@}" != "$GITHUB_REF_NAME" ]; then
            echo "The tag is $GITHUB_REF_NAME, and Cargo.toml says ${id##*@}" >&2
            exit 1
          fi
      # Linked against glibc 2.31, the programs run on older systems too. The image gets the
      # runner's libraries, which have the latest fixes.
      - name: Build for Linux
        if: runner.os == 'Linux'
        run: |
          docker run --rm --user "$(id -u):$(id -g)" --volume "$PWD:/source" --workdir /source \
            "rust:$RUST-bullseye" cargo build --locked --release --target-dir target/portable \
            --package bellows-cli --package bellows-terraform
          cargo xtask dist --bellows target/portable/release/bellows \
            --provider target/portable/release/terraform-provider-fleets
      - name: Build for macOS
        if: runner.os == 'macOS'
        run: cargo xtask dist
      - name: Run what was packed
        run: |
          tar -xzf target/dist/*.tar.gz -C "$RUNNER_TEMP"
          "$RUNNER_TEMP/bellows" --version
      - uses: actions/upload-artifact@v6
        with:
          name: ${{ matrix.runner }}
          path: target/dist/bellows*
          if-no-files-found: error

  publish:
    needs: build
    runs-on: ubuntu-24.04
    timeout-minutes: 15
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v7
        with:
          path: builds
      # Every build has the same chart, of which one is kept.
      - name: Gather the files and their checksums
        run: |
          mkdir release
          for build in builds/*; do cp "$build"/* release; done
          cd release
          sha256sum bellows* > SHA256SUMS
      - name: Publish
        env:
          GH_TOKEN: ${{ github.token }}
          GH_REPO: ${{ github.repository }}
        run: gh release create "$GITHUB_REF_NAME" --verify-tag --generate-notes release/*
