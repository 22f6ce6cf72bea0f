study: study.py
seed: 2027
replications: {mcse: {bias: 0.5}, max: 12}
data: {n: [2, 3], sd: [1, 2.5]}
same_draws: [sd]
methods: {fragile: {noise: [0.1, 2]}, ends: }
