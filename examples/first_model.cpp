// Prints what a detector finds in one image.

#include <iostream>

#include <zerohop/zerohop.hpp>

int main(int count, char** arguments) try {
  if (count != 3) {
    std::cerr << "usage: first_model IMAGE MODEL.onnx\n";
    return 2;
  }
  // Image::from_rgb takes pixels that you already have.
  zerohop::Graph reader;
  reader.add(zerohop::nodes::VideoInput(arguments[1]))
      .add(zerohop::nodes::Output{.images = zerohop::nodes::Delivery::Copy});
  const zerohop::Image image = reader.run().at(0).image();

  const zerohop::Model model(arguments[2]);
  const zerohop::Sample result = model.run(image);
  for (const zerohop::Object& object : result.objects()) {
    std::cout << result.label(object) << ' ' << zerohop::to_string(object.box) << '\n';
  }
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
