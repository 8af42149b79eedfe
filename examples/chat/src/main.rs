//! Answers each line on standard input with a compiled language model.

mod abi;
mod decoder;
mod format;

use std::io::{self, IsTerminal, Write};
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{Context, Error, Result, ensure};
use argh::FromArgs;
use rand::SeedableRng;
use rand::distr::{Distribution, weighted::WeightedIndex};
use rand::rngs::StdRng;
use tokenizers::{DecodeOptions, EncodeOptions};

use decoder::Decoder;
use format::{Format, Message};

/// Chat with a language model. Each line is a message, and the end of the input ends the chat.
#[derive(FromArgs)]
struct Arguments {
    /// the library that tosa-aot made
    #[argh(positional)]
    library: PathBuf,
    /// the model builder's output, for its tokenizer and chat template
    #[argh(positional)]
    folder: PathBuf,
    /// how freely tokens are drawn: 0 always takes the likeliest (default: 0.3)
    #[argh(option, default = "0.3")]
    temperature: f32,
    /// makes the draws repeatable (default: a random one)
    #[argh(option, default = "rand::random()")]
    seed: u64,
    /// the most tokens in a reply (default: 512)
    #[argh(option, default = "512")]
    longest_reply: usize,
    /// how many threads to use (default: one for each CPU)
    #[argh(option)]
    threads: Option<u32>,
}

struct Sampler {
    temperature: f32,
    random: StdRng,
}

impl Sampler {
    fn draw(&mut self, logits: &[f32]) -> Result<u32> {
        let best = logits.iter().copied().fold(f32::NEG_INFINITY, f32::max);
        // At a temperature of 0 the best would get 0 / 0.
        let weight = |&logit: &f32| if logit == best { 1.0 } else { ((logit - best) / self.temperature).exp() };
        let tokens = WeightedIndex::new(logits.iter().map(weight)).context("the logits are not numbers")?;
        Ok(tokens.sample(&mut self.random) as u32)
    }
}

struct Chat {
    decoder: Decoder,
    format: Format,
    sampler: Sampler,
    longest_reply: usize,
    messages: Vec<Message>,
    /// The text that the decoder's cache holds.
    cached: String,
}

impl Chat {
    /// The tokens of the conversation that the cache still lacks.
    fn catch_up(&mut self) -> Result<Vec<u32>> {
        let prompt = self.format.prompt(&self.messages)?;
        let new = prompt.strip_prefix(&self.cached).unwrap_or_else(|| {
            // Some templates rewrite earlier turns, for instance to trim them.
            self.decoder.reset();
            &prompt
        });
        let texts =
            self.format.tokenizer.encode(new, &EncodeOptions::no_specials()).wait().map_err(Error::from_boxed)?;
        self.cached = prompt;
        Ok(texts.iter().flat_map(|text| text.ids()).copied().collect())
    }

    fn answer(&mut self, question: String, output: &mut impl Write) -> Result<()> {
        self.messages.push(Message { role: "user", content: question });
        let tokens = self.catch_up()?;
        let mut logits = self.decoder.feed(&tokens)?;
        // A character may span tokens, so the stream holds its bytes back until it is whole.
        let mut stream = self.format.tokenizer.decode_stream(Vec::new(), DecodeOptions::keep_specials());
        let mut reply = String::new();
        for _ in 0..self.longest_reply {
            let token = self.sampler.draw(logits)?;
            // The template closes the turn, so the stop is fed with the next question.
            if self.format.stops.contains(&token) {
                break;
            }
            if let Some(text) = stream.step(&[token]).map_err(Error::from_boxed)? {
                write!(output, "{text}")?;
                output.flush()?;
                reply += &text;
            }
            logits = self.decoder.feed(&[token])?;
        }
        self.cached += &reply;
        self.messages.push(Message { role: "assistant", content: reply });
        Ok(())
    }
}

fn run(arguments: Arguments) -> Result<()> {
    let Arguments { library, folder, temperature, seed, longest_reply, threads } = arguments;
    ensure!(temperature.is_finite() && temperature.is_sign_positive(), "the temperature must be 0 or more");
    let mut chat = Chat {
        decoder: Decoder::load(&library, threads).with_context(|| format!("cannot use {}", library.display()))?,
        format: Format::load(&folder)?,
        sampler: Sampler { temperature, random: StdRng::seed_from_u64(seed) },
        longest_reply,
        messages: Vec::new(),
        cached: String::new(),
    };
    let (mut lines, mut output) = (io::stdin().lines(), io::stdout());
    loop {
        if io::stdin().is_terminal() {
            eprint!("> ");
        }
        let Some(line) = lines.next().transpose()? else { return Ok(()) };
        if !line.trim().is_empty() {
            let answered = chat.answer(line, &mut output);
            writeln!(output)?;
            answered?;
        }
    }
}

fn main() -> ExitCode {
    match run(argh::from_env()) {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("error: {error:#}");
            ExitCode::FAILURE
        }
    }
}
