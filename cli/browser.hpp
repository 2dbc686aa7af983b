#pragma once

#include <string>

namespace zerohop::cli {

/// Has $BROWSER or the desktop open the page, if there is either. It does not wait.
void open_in_browser(const std::string& url);

}  // namespace zerohop::cli
