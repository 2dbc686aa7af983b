#include "server/server.hpp"

#include <utility>

#include "server/routes.hpp"

namespace zerohop::server {
namespace {

constexpr Size kLargestPreview{960, 720};

}  // namespace

Server::Server(Options options)
    : station_(std::make_unique<Station>(std::move(options))),
      front_(std::make_unique<HttpFront>(*station_)),
      bound_{station_->options.listen.host, front_->port()} {}

Server::~Server() = default;

std::string Server::url() const {
  return "http://" + bound_.from_here().text() + "/";
}

void Server::add_nodes(Graph& graph, const std::string& end) {
  const Options& options = station_->options;
  const auto add_branch = [&](const std::string& job, const Graph& branch,
                              const std::string& from) {
    const std::string name = kPageNodes + job;
    graph.insert(name, branch).connect(from, name);
  };
  add_branch("preview", station_->previews.branch(kLargestPreview, options.has_objects),
             options.picture_node);
  add_branch("snapshot", station_->snapshots.branch(std::nullopt, options.has_objects),
             options.picture_node);
  add_branch("monitor", station_->monitor.node(), end);
}

void Server::start(Run& run) {
  station_->site.restore(run);
  station_->phase = Phase::Running;
}

Stats Server::stats() const {
  return station_->site.stats();
}

void Server::drain() {
  station_->phase = Phase::Draining;
}

void Server::close() {
  front_.reset();
}

}  // namespace zerohop::server
