# The scripts of this release, each with a line that it must print. `.ci/full released` runs them on today's binary.
# shellcheck shell=bash disable=SC2154

prints '^test accuracy 0\.9[6-9]' "$repl" scripts/digits.rhai
prints '^test accuracy 0\.8' "$repl" scripts/mnist.rhai --data /usr/share/datasets/fashion-mnist --epochs 2
prints '^test accuracy 0\.[6-9]' "$repl" scripts/cnn.rhai --epochs 2 --width 4 --batch-size 32 --lr 0.03
prints '^step   40  loss [0-2]\.' "$repl" scripts/gpt.rhai --steps 40 --batch-size 8 --context 8 --width 16 --layers 1 --heads 2 --lr 0.02 --sample 30
prints '^step   60  loss 0\.[01]' "$repl" scripts/lstm.rhai --steps 60 --batch-size 8 --length 12 --hidden 8 --lr 0.05
prints '^epoch  3  loss [23][0-9]\.' "$repl" scripts/vae.rhai --epochs 3 --hidden 16 --latent 2
prints '^largest error 0\.0[0-4]' "$repl" scripts/pinn.rhai --steps 50 --polish 8 --points 24 --hidden 12
prints '^epoch  1  loss' "$repl" scripts/resume.rhai --checkpoint "$scratch/resume.pt" --epochs 2 --stop-after 1
prints '^resuming after epoch 1' "$repl" scripts/resume.rhai --checkpoint "$scratch/resume.pt" --epochs 2
prints '^test accuracy 0\.9' "$simulator" "$repl" --nproc 2 scripts/distributed.rhai --checkpoint "$scratch/ranks.pt" --epochs 3

prints 'web site' "$repl" scripts/classify.rhai --image docs/playground.png --top 10
prints '^The best way to learn is to' "$repl" scripts/generate.rhai --tokens 8 --temperature 0
prints '^reloaded loss [0-9]' "$repl" scripts/lora.rhai --steps 2 --adapter "$scratch/adapter.safetensors"

prints '6   6 12 18 24 30 36' "$repl" scripts/lessons/1-tensors.rhai
prints 'strides \[4, 2\] from element 4' "$repl" scripts/lessons/2-views.rhai
prints 'the gradient of w is 6\.0, and by hand 6\.0' "$repl" scripts/lessons/3-autograd.rhai
prints 'found y = 1\.53 x -0\.52' "$repl" scripts/lessons/4-regression.rhai
prints 'accuracy 1\.00' "$repl" scripts/lessons/5-boundary.rhai
prints '^test accuracy 0\.9[6-9]' "$repl" scripts/lessons/6-digits.rhai
prints 'true filter 0\.000' "$repl" scripts/lessons/7-convolution.rhai
prints 'becomes \[6, 2, 9, 5, 1, 4, 1, 3\]' "$repl" scripts/lessons/8-attention.rhai

prints '^ok$' "$repl" tests/acceptance/devices.rhai
prints '^ok$' "$repl" tests/acceptance/language.rhai
prints '^ok$' "$simulator" "$repl" tests/acceptance/npu.rhai
