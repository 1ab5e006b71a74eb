name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

concurrency:
  group: ci-${{ github.ref }}
  cancel-in-progress: true

jobs:
  test:
    runs-on: ubuntu-24.04
    timeout-minutes: 90
    # The tests install Debian's packages, and the real kubelet needs root, mounts and cgroups.
    # With cgroup v2, a container's own root cgroup holds processes and so passes no controller
    # down; the host's does. --init reaps the orphans that the tests leave to it.
    container:
      image: rust:1.95-bookworm
      options: --privileged --cgroupns=host --init --shm-size=1g
    env:
      CARGO_INCREMENTAL: "0"
    steps:
      - uses: actions/checkout@v6
        with:
          persist-credentials: false
      - name: Install what .ci/run needs
        run: |
          rustup component add clippy rustfmt
          apt-get update
          apt-get install --yes --no-install-recommends python3-dev python3-venv
      - run: .ci/run
