#pragma once

#include <memory>
#include <string>

#include "server/options.hpp"
#include "zerohop/graph.hpp"

namespace zerohop::server {

struct Station;
class HttpFront;

/// The REST API and the page for one run. It must outlive the run, and be closed before that goes.
class Server {
 public:
  /// It listens at once, so that it is alive while the model loads.
  explicit Server(Options options);
  ~Server();

  /// Where a browser on this machine finds it.
  std::string url() const;

  /// Adds the branches that watch the results of `end`, and that make pictures.
  void add_nodes(Graph& graph, const std::string& end);
  /// Gives the run the saved streams and regions, and becomes ready.
  void start(Run& run);
  /// The run's, with the saved streams that it could not be given.
  Stats stats() const;
  /// It is no longer ready, and takes no more changes.
  void drain();
  /// Returns once no request is under way.
  void close();

 private:
  std::unique_ptr<Station> station_;
  std::unique_ptr<HttpFront> front_;
  Endpoint bound_;
};

}  // namespace zerohop::server
