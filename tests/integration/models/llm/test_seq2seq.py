"""Sequence-to-sequence translators: the real T5, and tiny Marian and NLLB models that learn by heart."""

import json

import pytest
import sentencepiece
import torch
import transformers
from tokenizers import Tokenizer, decoders, models, pre_tokenizers, trainers

from affectbench.core.chat import TranslationRequest
from affectbench.core.errors import UserError
from affectbench.models.llm.runners import open_backend
from affectbench.models.registry import detector_spec

PAIRS = {"I am happy.": "Estou feliz.", "What a sad day!": "Que dia triste!"}
WORDS = [*PAIRS, *PAIRS.values()] * 20
SHAPE = {
    "d_model": 64,
    "encoder_layers": 1,
    "decoder_layers": 1,
    "dropout": 0,
    "max_position_embeddings": 512,
}
SHAPE |= dict.fromkeys(("encoder_ffn_dim", "decoder_ffn_dim"), 64)
SHAPE |= dict.fromkeys(("encoder_attention_heads", "decoder_attention_heads"), 2)


def translated(backend, texts, target="de", source="en"):
    requests = [
        TranslationRequest(t, 99, 0, 0, source=source, target=target, beams=1) for t in texts
    ]
    found = dict(each for batch in backend.answers(requests, requests[0]) for each in batch)
    return [found[at] for at in range(len(texts))]


def test_t5_translates_each_sentence_whatever_its_batch():
    texts = [
        "I am very happy today. The weather is good! 😀\nhttps://example.com/a",
        "The house is small.",
    ]
    with open_backend(detector_spec("t5-small")) as backend:
        both = translated(backend, [*texts, "word " * 600, "😀"])
        assert [each.text for each in both[:2]] == [translated(backend, [t])[0].text for t in texts]
        with pytest.raises(UserError, match="does not translate from 'en' to 'pt'"):
            translated(backend, texts, "pt")
    assert both[0].text.startswith("Ich bin heute") and both[0].text.endswith(
        "ist gut! 😀\nhttps://example.com/a"
    )
    assert (both[1].text, both[2].finish_reason, both[3].text) == (
        "Das Haus ist klein.",
        "too_long",
        "😀",
    )


def test_what_cannot_be_translated_does_not_cut_a_sentence():
    with open_backend(detector_spec("t5-small")) as backend:
        (answer,) = translated(backend, ["😀 The house ❤️ is small. <3"])
    assert answer.text == "😀 Das Haus ist klein. ❤️ <3"


def marian(folder):
    sentencepiece.SentencePieceTrainer.train(
        sentence_iterator=iter(WORDS), model_prefix=folder / "m", model_type="char", minloglevel=2
    )
    pieces = [
        "</s>",
        "<unk>",
        ">>por<<",
        ">>pob<<",
        "▁",
        *sorted(set("".join(WORDS)) - {" "}),
        "<pad>",
    ]
    (folder / "vocab.json").write_text(json.dumps({piece: at for at, piece in enumerate(pieces)}))
    files = [str(folder / name) for name in ("m.model", "m.model", "vocab.json")]
    tokenizer = transformers.MarianTokenizer(*files, source_lang="en", target_lang="pt")
    pad = len(pieces) - 1
    ids = {
        "pad_token_id": pad,
        "decoder_start_token_id": pad,
        "eos_token_id": 0,
        "forced_eos_token_id": 0,
    }
    model = transformers.MarianMTModel(
        transformers.MarianConfig(
            vocab_size=len(pieces), decoder_vocab_size=len(pieces), **ids, **SHAPE
        )
    )
    return model, tokenizer, ">>pob<< "


def nllb(folder):
    bpe = Tokenizer(models.BPE())
    bpe.pre_tokenizer, bpe.decoder = pre_tokenizers.Metaspace(), decoders.Metaspace()
    bpe.train_from_iterator(
        WORDS, trainers.BpeTrainer(special_tokens=["<s>", "<pad>", "</s>", "<unk>"])
    )
    learned = json.loads(bpe.to_str())["model"]
    tokenizer = transformers.NllbTokenizer(
        learned["vocab"],
        list(map(tuple, learned["merges"])),
        src_lang="eng_Latn",
        tgt_lang="por_Latn",
    )
    config = transformers.M2M100Config(
        vocab_size=len(tokenizer), encoder_layerdrop=0, decoder_layerdrop=0, **SHAPE
    )
    return transformers.M2M100ForConditionalGeneration(config), tokenizer, ""


@pytest.mark.parametrize("make", [marian, nllb])
def test_a_model_is_told_its_languages_as_it_was_trained(tmp_path, monkeypatch, make):
    monkeypatch.setattr(
        "affectbench.models.llm.conversion.cache_folder", lambda: tmp_path / "cache"
    )
    torch.manual_seed(0)
    model, tokenizer, instruction = make(tmp_path)
    sources = [instruction + text for text in PAIRS]
    batch = tokenizer(sources, text_target=list(PAIRS.values()), padding=True, return_tensors="pt")
    optimizer = torch.optim.Adam(model.parameters(), 3e-3)
    for _ in range(120):
        optimizer.zero_grad()
        model(**batch).loss.backward()
        # Marian's start token has no embedding.
        model.get_input_embeddings().weight.grad[tokenizer.pad_token_id] = 0
        optimizer.step()
    for part in (model, tokenizer):
        part.save_pretrained(tmp_path / "model")
    with open_backend(detector_spec(f"opus-mt-en-pt,model={tmp_path / 'model'}")) as backend:
        assert translated(backend, [" ".join(PAIRS)], "pt")[0].text == " ".join(PAIRS.values())
        with pytest.raises(UserError, match="does not translate"):
            translated(backend, ["Hello"], "kxv")
