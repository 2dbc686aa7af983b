zerohop_part(language
  SOURCES
    answer_reader.cpp
    chat_service.cpp
    interviewer.cpp
    local_server.cpp
    replies.cpp
    whisper_service.cpp
  LIBRARIES nlohmann_json::nlohmann_json
  PRECOMPILE nlohmann/json.hpp)
