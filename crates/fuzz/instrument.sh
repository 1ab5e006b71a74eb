#!/bin/sh
# Cargo runs this in place of rustc for the workspace's own crates, so that libFuzzer is guided by
# the project's code and not by its dependencies.
case " $* " in
*" --crate-name build_script_"* | *" --crate-name bellows_fuzz "* | *" --crate-name bellows_testkit "*)
    exec "$@"
    ;;
esac
exec "$@" -Cpasses=sancov-module \
    -Cllvm-args=-sanitizer-coverage-level=3 \
    -Cllvm-args=-sanitizer-coverage-inline-8bit-counters \
    -Cllvm-args=-sanitizer-coverage-pc-table \
    -Cllvm-args=-sanitizer-coverage-trace-compares
