# Fetches what the clients' tests need beyond Python packages, and says where it is:
#
#     source .ci/recognisers.sh && make test EXTRAS=--all-extras
#
# Everything is kept outside the checkout, so a second run takes no time.

fetch_test_tools() (
    mkdir -p "$1" && cd "$1" || exit
    pip_into() { python3 -m venv --clear "$1" && "$1/bin/pip" install --quiet "${@:2}"; }

    # Converting needs torch, which goes again afterwards.
    if [[ ! -d whisper-tiny ]]; then
        pip_into converter torch==2.13.0 transformers ctranslate2 &&
            converter/bin/ct2-transformers-converter --model openai/whisper-tiny --force \
                --output_dir partial --quantization int8 \
                --copy_files tokenizer.json preprocessor_config.json &&
            mv partial whisper-tiny && rm -r converter || exit
    fi
    # faster-whisper opens audio with an option that PyAV 19 has dropped.
    if [[ ! -e wyoming/av-18 ]]; then
        pip_into wyoming wyoming-faster-whisper==3.8.1 'av>=18.1,<19' && touch wyoming/av-18 || exit
    fi
    if [[ ! -e node/complete ]]; then
        npm install --silent --prefix node zeromq@6 && touch node/complete || exit
    fi
)

test_tools=${XDG_CACHE_HOME:-$HOME/.cache}/streambss-tests
fetch_test_tools "$test_tools" || return
export STREAMBSS_TEST_WHISPER=$test_tools/whisper-tiny
export STREAMBSS_TEST_WYOMING=$test_tools/wyoming/bin/wyoming-faster-whisper
export NODE_PATH=$test_tools/node/node_modules
