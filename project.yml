title: spacy-attncnn
description: Train, score and package the relation and question models. See docs/project.md.

vars:
  config: default
  data: assets/data
  gpu: -1
  seed: 0
  questions: simplequestions

directories: [corpus, training, packages]

workflows:
  train: [fetch, convert, fit, evaluate]
  ablation: [fetch, convert, ablate]
  best: [fetch, convert, teacher, distill, student]
  example: [example-convert, example-fit]

commands:
  - name: fetch
    help: Get SemEval and the English pipelines if they are missing, and check the files.
    script:
      - python scripts/fetch_data.py semeval2010 "${vars.data}"
      - python scripts/fetch_pipelines.py en_core_web_sm en_core_web_lg

  - name: convert
    help: Convert and tag SemEval once, holding out 1,000 training sentences for dev.
    script:
      - >-
        python -m spacy_attncnn convert "${vars.data}/semeval2010/TRAIN_FILE.TXT"
        -o corpus/train.spacy --dev corpus/dev.spacy --dev-size 1000 --tagger en_core_web_sm
      - >-
        python -m spacy_attncnn convert "${vars.data}/semeval2010/TEST_FILE_FULL.TXT"
        -o corpus/test.spacy --tagger en_core_web_sm
    deps: ["${vars.data}/semeval2010/TRAIN_FILE.TXT", "${vars.data}/semeval2010/TEST_FILE_FULL.TXT"]
    outputs: [corpus/train.spacy, corpus/dev.spacy, corpus/test.spacy]

  - name: fit
    help: Train configs/<config>.cfg into training/<config>, and tune its threshold on dev.
    script:
      - python scripts/install_extras.py ${vars.config}
      - >-
        python -m spacy train configs/${vars.config}.cfg -o training/${vars.config}
        --paths.train corpus/train.spacy --paths.dev corpus/dev.spacy
        --system.seed ${vars.seed} --gpu-id ${vars.gpu}
      - >-
        python -m spacy_attncnn tune training/${vars.config}/model-best corpus/dev.spacy
        --gpu-id ${vars.gpu}

  - name: evaluate
    help: Score on the test set, with a report and answers for the official scorer.
    script:
      - >-
        python -m spacy_attncnn evaluate training/${vars.config}/model-best corpus/test.spacy
        -o training/${vars.config}/metrics.json --report training/${vars.config}/report.html
        --answers training/${vars.config}/answers.txt --errors 0 --gpu-id ${vars.gpu}

  - name: package
    help: Build a wheel of the trained pipeline in packages/.
    script:
      - >-
        python -m spacy package training/${vars.config}/model-best packages
        --name attncnn_${vars.config} --version 0.1.0 --build wheel --force

  - name: ablate
    help: Train the paper's five ablation rows with three seeds each.
    script:
      - python scripts/install_extras.py vectors
      - python benchmarks/accuracy.py words positions pos attention lexical --gpu-id ${vars.gpu}

  - name: vectors
    help: Fuse static vectors from two transformers.
    script:
      - python scripts/install_extras.py transformers vectors
      - python -m spacy_attncnn vectors -o corpus/fused.bin
    outputs: [corpus/fused.bin]

  - name: teacher
    help: Train the transformer for three epochs, into training/teacher.
    script:
      - python scripts/install_extras.py transformers
      - >-
        python -m spacy train configs/transformer.cfg -o training/teacher --gpu-id ${vars.gpu}
        --paths.train corpus/train.spacy --paths.dev corpus/dev.spacy
        --training.max_steps 660 --training.eval_frequency 660
        --training.optimizer.learn_rate.warmup_steps 45
        --training.optimizer.learn_rate.initial_rate 0.00005
    deps: [configs/transformer.cfg, corpus/train.spacy]
    outputs: [training/teacher/model-last/relation_attncnn/cfg]

  - name: distill
    help: Have the transformer label the training data, copies of it, and unlabelled text.
    script:
      - python scripts/install_extras.py transformers vectors
      - python scripts/unlabelled_text.py corpus/unlabelled.jsonl corpus/dev.spacy corpus/test.spacy
      - >-
        python -m spacy_attncnn distill corpus/train.spacy -o corpus/distilled.spacy
        --teacher training/teacher/model-last --text corpus/unlabelled.jsonl --nouns
        --vectors en_core_web_lg --swaps 7 --gpu-id ${vars.gpu}
    deps: [training/teacher/model-last/relation_attncnn/cfg]
    outputs: [corpus/distilled.spacy]

  - name: student
    help: Train the default network on the soft labels, into training/best.
    script:
      - python benchmarks/accuracy.py best --seed ${vars.seed} --gpu-id ${vars.gpu}

  - name: conll04
    help: Train and score on CoNLL04, with gold entities and end to end.
    script:
      - python scripts/fetch_data.py conll04 "${vars.data}"
      - python scripts/fetch_pipelines.py en_core_web_sm en_core_web_lg
      - python benchmarks/conll04.py "${vars.data}" --gpu-id ${vars.gpu}

  - name: bundled
    help: Rebuild the bundled model, and score it.
    script:
      - >-
        python scripts/fetch_data.py knowledgenet wiki80 core fire webred gap text redocred
        "${vars.data}"
      - python scripts/fetch_pipelines.py en_core_web_sm
      - python scripts/install_extras.py transformers rebuild
      - python scripts/build_bundled.py "${vars.data}" corpus/bundled --gpu-id ${vars.gpu}
      - python benchmarks/bundled.py scores "${vars.data}"

  - name: questions
    help: Train both question models on <questions>, and compare them with linear SVCs.
    script:
      - python scripts/fetch_data.py ${vars.questions} "${vars.data}"
      - python scripts/fetch_pipelines.py en_core_web_lg
      - python scripts/install_extras.py questions
      - python scripts/train_questions.py ${vars.questions} "${vars.data}" --gpu-id ${vars.gpu}

  - name: example-convert
    help: Convert the small model-written corpus in assets/.
    script:
      - >-
        python -m spacy_attncnn convert assets/example.jsonl
        -o corpus/example/train.spacy --dev corpus/example/dev.spacy
      - python -m spacy_attncnn debug corpus/example/train.spacy --dev corpus/example/dev.spacy

  - name: example-fit
    help: Learn its entities and relations into training/example. Needs no download at all.
    script:
      - >-
        python -m spacy_attncnn init-config corpus/example/config.cfg --force
        --corpus corpus/example/train.spacy --entities train --tagger none --vectors none
      - >-
        python -m spacy train corpus/example/config.cfg -o training/example --gpu-id ${vars.gpu}
        --paths.train corpus/example/train.spacy --paths.dev corpus/example/dev.spacy
      - python -m spacy_attncnn evaluate training/example/model-best corpus/example/dev.spacy

# scripts/fetch_data.py explains the keys that are not spaCy's.
assets:
  - dest: assets/data/semeval2010/TRAIN_FILE.TXT
    url: https://raw.githubusercontent.com/sahitya0000/Relation-Classification/8eebbf2727013aaaa5ecd18b1f4732bd848e1e1c/corpus/SemEval2010_task8_training/TRAIN_FILE.TXT
    checksum: "00313246d2c0987371ec18478a69ebdc"
  - dest: assets/data/semeval2010/TEST_FILE_FULL.TXT
    url: https://raw.githubusercontent.com/sahitya0000/Relation-Classification/8eebbf2727013aaaa5ecd18b1f4732bd848e1e1c/corpus/SemEval2010_task8_testing_keys/TEST_FILE_FULL.TXT
    checksum: "992ced37aa4d4da04eba94ad29639b18"
  - dest: assets/data/conll04/conll04_train.json
    url: https://raw.githubusercontent.com/YoumiMa/TablERT-CNN/055333c2b0dfff48fbab8fa73367cc0766c89862/data/datasets/conll04/conll04_train.json
    checksum: "d51abce16606e6e21cd32cbe4c901067"
  - dest: assets/data/conll04/conll04_dev.json
    url: https://raw.githubusercontent.com/YoumiMa/TablERT-CNN/055333c2b0dfff48fbab8fa73367cc0766c89862/data/datasets/conll04/conll04_dev.json
    checksum: "536a097f2d1e8d82c5098e20a727b5c5"
  - dest: assets/data/conll04/conll04_test.json
    url: https://raw.githubusercontent.com/YoumiMa/TablERT-CNN/055333c2b0dfff48fbab8fa73367cc0766c89862/data/datasets/conll04/conll04_test.json
    checksum: "eeba84c854ea0e3df61defe534be8d1a"
  - dest: assets/data/redocred/dev_revised.json
    url: https://raw.githubusercontent.com/tonytan48/Re-DocRED/ccfb54f5ddf5836027c87badda10f6dfc56efaac/data/dev_revised.json
    checksum: "99f5fda2cd7c32fcd974a623fe3b9bcb"
  - dest: assets/data/redocred/test_revised.json
    url: https://raw.githubusercontent.com/tonytan48/Re-DocRED/ccfb54f5ddf5836027c87badda10f6dfc56efaac/data/test_revised.json
    checksum: "0e4f0c35e8c62aed53a4c3a897fe7b48"
    excerpt: {name: test_revised.first300.json, checksum: "a028236812a73a80ce357886768dc051"}
  - dest: assets/data/knowledgenet/train.json
    url: https://raw.githubusercontent.com/diffbot/knowledge-net/abc4ed3ebb88bfde8c1f02709371324ae6347ba0/dataset/train.json
    git_blob: "72a406a1d661cb5fc9580b6950c12b13b9ec50de"
    excerpt: {name: train.folds123.json, checksum: "7fd58b3c2e39fdea4dae8585a6ff6237", gzip: true}
  - dest: assets/data/knowledgenet/test-no-facts.json
    url: https://raw.githubusercontent.com/diffbot/knowledge-net/abc4ed3ebb88bfde8c1f02709371324ae6347ba0/dataset/test-no-facts.json
    checksum: "33d88725d3a84c12a0b20d9e792f507d"
    gzip: true
  # The source's other k-shot files only repeat examples of these twelve.
  - dest: assets/data/wiki80/dev.json
    url: https://raw.githubusercontent.com/hanjiale/GenPT/39653f78ca81626f35c62fd422e137cd0ba7f7fc/data/wiki80/dev.json
    checksum: "4a59d3524437b21328fe75109d0a70d1"
    derived: &wiki80 {name: wiki80.txt, checksum: "6c636adc486f4f3faa9db6cac7c630c1", gzip: true}
  - dest: assets/data/wiki80/16-100-train.json
    url: https://raw.githubusercontent.com/hanjiale/GenPT/39653f78ca81626f35c62fd422e137cd0ba7f7fc/data/wiki80/k-shot/16-100/train.json
    checksum: "4669bbb94a725aa24c64070adfaaa07c"
    derived: *wiki80
  - dest: assets/data/wiki80/16-13-train.json
    url: https://raw.githubusercontent.com/hanjiale/GenPT/39653f78ca81626f35c62fd422e137cd0ba7f7fc/data/wiki80/k-shot/16-13/train.json
    checksum: "8d55436423c4e6d1147b9633e77f7fcf"
    derived: *wiki80
  - dest: assets/data/wiki80/16-21-train.json
    url: https://raw.githubusercontent.com/hanjiale/GenPT/39653f78ca81626f35c62fd422e137cd0ba7f7fc/data/wiki80/k-shot/16-21/train.json
    checksum: "8620b7e32d190ce0020f042995f7c64b"
    derived: *wiki80
  - dest: assets/data/wiki80/16-42-train.json
    url: https://raw.githubusercontent.com/hanjiale/GenPT/39653f78ca81626f35c62fd422e137cd0ba7f7fc/data/wiki80/k-shot/16-42/train.json
    checksum: "b9eaf598a62db05ae39d0b0f94b24351"
    derived: *wiki80
  - dest: assets/data/wiki80/16-87-train.json
    url: https://raw.githubusercontent.com/hanjiale/GenPT/39653f78ca81626f35c62fd422e137cd0ba7f7fc/data/wiki80/k-shot/16-87/train.json
    checksum: "14a3f51069b743f6ea2f57d26839da57"
    derived: *wiki80
  - dest: assets/data/wiki80/32-100-train.json
    url: https://raw.githubusercontent.com/hanjiale/GenPT/39653f78ca81626f35c62fd422e137cd0ba7f7fc/data/wiki80/k-shot/32-100/train.json
    checksum: "cea133eba817380777704774416fc0df"
    derived: *wiki80
  - dest: assets/data/wiki80/32-13-train.json
    url: https://raw.githubusercontent.com/hanjiale/GenPT/39653f78ca81626f35c62fd422e137cd0ba7f7fc/data/wiki80/k-shot/32-13/train.json
    checksum: "85b54a093680b6d5f86ffdcebc5a298f"
    derived: *wiki80
  - dest: assets/data/wiki80/32-21-train.json
    url: https://raw.githubusercontent.com/hanjiale/GenPT/39653f78ca81626f35c62fd422e137cd0ba7f7fc/data/wiki80/k-shot/32-21/train.json
    checksum: "00fcde18e9ae9e7872dc9048b8deb477"
    derived: *wiki80
  - dest: assets/data/wiki80/32-42-train.json
    url: https://raw.githubusercontent.com/hanjiale/GenPT/39653f78ca81626f35c62fd422e137cd0ba7f7fc/data/wiki80/k-shot/32-42/train.json
    checksum: "b240b218b5ed47c4dcaee34d4c9ab090"
    derived: *wiki80
  - dest: assets/data/wiki80/32-87-train.json
    url: https://raw.githubusercontent.com/hanjiale/GenPT/39653f78ca81626f35c62fd422e137cd0ba7f7fc/data/wiki80/k-shot/32-87/train.json
    checksum: "29c1f8ddbbbaf39d9386719d29a75707"
    derived: *wiki80
  - dest: assets/data/wiki80/test.json
    url: https://raw.githubusercontent.com/hanjiale/GenPT/39653f78ca81626f35c62fd422e137cd0ba7f7fc/data/wiki80/test.json
    checksum: "5292fe878994e5c0fe1d10f71966ad44"
    derived: *wiki80
  - dest: assets/data/core/train.json
    url: https://raw.githubusercontent.com/pnborchert/CORE/168899d289f68baa7648d0896244ae44aac788ee/dataset/train.json
    checksum: "af14f9343e88080e591c88eff6e45d60"
    gzip: true
  - dest: assets/data/fire/fire_train.json
    url: https://raw.githubusercontent.com/hmhamad/FIRE/94d7ed847d769c7072f6693b7400e613c7f82caa/fire/fire_train.json
    checksum: "612f3710e0f85aaa74f1457318014bfd"
    gzip: true
  - dest: assets/data/fire/fire_dev.json
    url: https://raw.githubusercontent.com/hmhamad/FIRE/94d7ed847d769c7072f6693b7400e613c7f82caa/fire/fire_dev.json
    checksum: "16f523f667ac9f150ed73bacd78da832"
    gzip: true
  - dest: assets/data/fire/fire_test.json
    url: https://raw.githubusercontent.com/hmhamad/FIRE/94d7ed847d769c7072f6693b7400e613c7f82caa/fire/fire_test.json
    checksum: "ce225c1736f98e4d14fb6813c959eebc"
    gzip: true
  # It is in Git LFS, so the raw URL would give only a pointer.
  - dest: assets/data/webred/webred_5.tfrecord
    url: https://media.githubusercontent.com/media/google-research-datasets/WebRED/3e5e6a43b468bcf48424e9fdb9f2f8b06373e98f/webred_5.tfrecord
    checksum: "6aea457f37121a3fcdd88b857f5eec6e"
    derived: {name: webred_5.jsonl, checksum: "fc535296734af89431086ab8db41765b", gzip: true, sort_keys: true}
  - dest: assets/data/gap/gap-development.tsv
    url: https://raw.githubusercontent.com/google-research-datasets/gap-coreference/83135f26025cdd705c04f77e940d0c9201116b80/gap-development.tsv
    checksum: "58a81a76c0a59f63fc1a40b37ef36eb8"
    gzip: true
  - dest: assets/data/text/wikinews_2019.csv
    url: https://raw.githubusercontent.com/vanatteveldt/wikinews/347254178bf343f3801aac1d03c41cc09c35decb/data/wikinews_2019.csv
    checksum: "8722039788c988d53988f26d61009bd8"
    gzip: true
  - dest: assets/data/text/wikinews_2020.csv
    url: https://raw.githubusercontent.com/vanatteveldt/wikinews/347254178bf343f3801aac1d03c41cc09c35decb/data/wikinews_2020.csv
    checksum: "ff464b501ec0709197927161a6f51722"
    gzip: true
  - dest: assets/data/text/wikisplit-test.tsv
    url: https://raw.githubusercontent.com/google-research-datasets/wiki-split/80f5bddf42d1a68201b7b107ee4b8d86d82e9fde/test.tsv
    checksum: "7ef534978f919069d0159afdf92626c0"
    derived: &wikisplit {name: wikisplit.txt, checksum: "808edf6f353d090c62223a6533f50847", gzip: true}
  - dest: assets/data/text/wikisplit-tune.tsv
    url: https://raw.githubusercontent.com/google-research-datasets/wiki-split/80f5bddf42d1a68201b7b107ee4b8d86d82e9fde/tune.tsv
    checksum: "60768f175428ff746ddf474acf82f72c"
    derived: *wikisplit
  - dest: assets/data/text/wikisplit-validation.tsv
    url: https://raw.githubusercontent.com/google-research-datasets/wiki-split/80f5bddf42d1a68201b7b107ee4b8d86d82e9fde/validation.tsv
    checksum: "a43d3047bd937aff2b878ebfabeb796e"
    derived: *wikisplit
  - dest: assets/data/simplequestions-wikidata/annotated_wd_data_train.txt
    url: https://raw.githubusercontent.com/askplatypus/wikidata-simplequestions/df69267f1db4f85a71325e7e8c06e192bcaf0b0e/annotated_wd_data_train.txt
    checksum: "1b42594db277df19d9a73f5227627ada"
  - dest: assets/data/simplequestions-wikidata/annotated_wd_data_valid.txt
    url: https://raw.githubusercontent.com/askplatypus/wikidata-simplequestions/df69267f1db4f85a71325e7e8c06e192bcaf0b0e/annotated_wd_data_valid.txt
    checksum: "2777dc738d3472b383cc01bf1e50cbb7"
  - dest: assets/data/simplequestions-wikidata/annotated_wd_data_test.txt
    url: https://raw.githubusercontent.com/askplatypus/wikidata-simplequestions/df69267f1db4f85a71325e7e8c06e192bcaf0b0e/annotated_wd_data_test.txt
    checksum: "d0bdb611fb844965085f7ed76c9ba9d7"
  - dest: assets/data/webquestions/main/trainmodel.json
    url: https://raw.githubusercontent.com/brmson/dataset-factoid-webquestions/668890853388010fe6ae9a5eb035a7917b88933b/main/trainmodel.json
    checksum: "779ac5d627cf6979c12212c731c8a453"
  - dest: assets/data/webquestions/main/devtest.json
    url: https://raw.githubusercontent.com/brmson/dataset-factoid-webquestions/668890853388010fe6ae9a5eb035a7917b88933b/main/devtest.json
    checksum: "d0a47e37a4573d418aab5e328c727781"
  - dest: assets/data/webquestions/main/val.json
    url: https://raw.githubusercontent.com/brmson/dataset-factoid-webquestions/668890853388010fe6ae9a5eb035a7917b88933b/main/val.json
    checksum: "141f8a7c3af14e93deb6edc8ca126185"
  - dest: assets/data/webquestions/main/test.json
    url: https://raw.githubusercontent.com/brmson/dataset-factoid-webquestions/668890853388010fe6ae9a5eb035a7917b88933b/main/test.json
    checksum: "01ea53fad5d6357c96e628c0865b5577"
  - dest: assets/data/webquestions/d-freebase-rp/trainmodel.json
    url: https://raw.githubusercontent.com/brmson/dataset-factoid-webquestions/668890853388010fe6ae9a5eb035a7917b88933b/d-freebase-rp/trainmodel.json
    checksum: "e6ca960f07176b65b81007832c535cc4"
  - dest: assets/data/webquestions/d-freebase-rp/devtest.json
    url: https://raw.githubusercontent.com/brmson/dataset-factoid-webquestions/668890853388010fe6ae9a5eb035a7917b88933b/d-freebase-rp/devtest.json
    checksum: "6d4c045b71b226026fc756cc327c39f0"
  - dest: assets/data/webquestions/d-freebase-rp/val.json
    url: https://raw.githubusercontent.com/brmson/dataset-factoid-webquestions/668890853388010fe6ae9a5eb035a7917b88933b/d-freebase-rp/val.json
    checksum: "4d575560b1ae2c5266332f090c84e380"
  - dest: assets/data/webquestions/d-freebase-rp/test.json
    url: https://raw.githubusercontent.com/brmson/dataset-factoid-webquestions/668890853388010fe6ae9a5eb035a7917b88933b/d-freebase-rp/test.json
    checksum: "7aba8671f9c3c9e87a7d9b56552dc04a"
