// Transcribes a recording, and has a language model sum it up, word by word.

#include <iostream>
#include <string>

#include <zerohop/zerohop.hpp>

int main(int count, char** arguments) try {
  if (count != 4) {
    std::cerr << "usage: summarize RECORDING WHISPER.bin MODEL.gguf|URL\n";
    return 2;
  }
  namespace nodes = zerohop::nodes;
  zerohop::Graph graph;
  graph.add(nodes::SoundInput{{arguments[1]}})
      .add(nodes::Transcribe{arguments[2]})
      .add(nodes::Output());
  std::string question = "Sum this up in one sentence:";
  for (const zerohop::Sample& phrase : graph.build()) {
    question += " " + std::get<std::string>(phrase.attributes().at("text"));
  }

  const zerohop::LanguageModel model(arguments[3]);
  const auto show = [](std::string_view piece) { std::cout << piece << std::flush; };
  const zerohop::Answer answer = model.ask({question}, {.on_text = show});
  std::cout << "\n(" << answer.tokens << " tokens)\n";
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
