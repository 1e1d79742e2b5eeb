// Talking to `hipc.runtime.assistant`, and the reports about host code that it puts into words.
//
// A message is a count and then that many fields, each a size and its bytes. The program sends a request. The assistant
// may ask about the program's memory, and then sends "done" and its answer.

#include <dlfcn.h>
#include <execinfo.h>
#include <link.h>
#include <spawn.h>
#include <sys/socket.h>
#include <unistd.h>

#include <cstdio>
#include <set>

#include "cpu.h"

namespace hipc::cpu {
namespace {

constexpr int MAX_WARNINGS = 10;

// The assistant ends when this socket closes. It has a process group of its own, so that Ctrl-C passes it by.
int start_assistant() {
    std::vector<std::string> command = program_facts().assistant;
    int ends[2];
    if (command.empty() || socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends)) return -1;
    std::vector<char*> arguments;
    for (std::string& word : command) arguments.push_back(word.data());
    arguments.push_back(nullptr);
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, ends[1], STDIN_FILENO);
    posix_spawn_file_actions_adddup2(&actions, ends[1], STDOUT_FILENO);
    posix_spawnattr_t attributes;
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETPGROUP);
    pid_t child;
    posix_spawn(&child, arguments[0], &actions, &attributes, arguments.data(), environ);
    posix_spawn_file_actions_destroy(&actions);
    posix_spawnattr_destroy(&attributes);
    close(ends[1]);  // if the assistant did not start, the socket is now closed at that end
    return ends[0];
}

bool send_fields(int socket, const Fields& fields) {
    uint64_t count = fields.size();
    std::string message = bytes_of(&count);
    for (const std::string& field : fields) {
        uint64_t size = field.size();
        message += bytes_of(&size) + field;
    }
    for (size_t sent = 0; sent < message.size();) {
        ssize_t size = TEMP_FAILURE_RETRY(send(socket, message.data() + sent, message.size() - sent, MSG_NOSIGNAL));
        if (size < 0) return false;
        sent += size;
    }
    return true;
}

bool receive_bytes(int socket, void* bytes, size_t count) {
    for (size_t received = 0; received < count;) {
        ssize_t size = TEMP_FAILURE_RETRY(recv(socket, static_cast<char*>(bytes) + received, count - received, 0));
        if (size <= 0) return false;
        received += size;
    }
    return true;
}

bool receive_fields(int socket, Fields& fields) {
    uint64_t size;
    if (!receive_bytes(socket, &size, sizeof size)) return false;
    fields.assign(size, "");
    for (std::string& field : fields) {
        if (!receive_bytes(socket, &size, sizeof size)) return false;
        field.resize(size);
        if (!receive_bytes(socket, field.data(), size)) return false;
    }
    return true;
}

Fields answer_about_memory(const Fields& question) {
    uintptr_t address = std::stoull(question.at(1));
    if (question[0] == "string") return {read_string(address).value_or("(bad pointer)")};
    Remarks history;
    Fields answer = {describe_stray(address, history)};
    add_remarks(answer, history);
    return answer;
}

// A line for each call: its offset in an executable or a library, and that file's path.
std::string trace_text(const Trace& trace) {
    std::string text;
    for (int index = 0; index < trace.count; index++) {
        Dl_info information;
        link_map* object;
        if (!dladdr1(trace.frames[index], &information, reinterpret_cast<void**>(&object), RTLD_DL_LINKMAP)) continue;
        // The address is that of the next instruction, which may be on another line.
        uintptr_t offset = reinterpret_cast<uintptr_t>(trace.frames[index]) - object->l_addr - 1;
        std::string path = object->l_name[0] ? object->l_name : "/proc/" + std::to_string(getpid()) + "/exe";
        text += address_text(offset) + " " + path + "\n";
    }
    return text;
}

void print_remarks(const char* severity, const Remarks& remarks) {
    Fields request = {"remarks", severity};
    add_remarks(request, remarks);
    std::optional<Fields> answer = ask_assistant(request);
    fflush(stdout);
    if (answer)
        fprintf(stderr, "%s\n", answer->at(0).c_str());
    else
        fprintf(stderr, "hipc: %s: %s\n", severity, printable(remarks[0].text).c_str());
}

}  // namespace

Trace Trace::here() {
    Trace trace;
    trace.count = backtrace(trace.frames, std::size(trace.frames));
    return trace;
}

std::optional<Fields> ask_assistant(const Fields& request) {
    static const int socket = start_assistant();
    Fields message = request;
    while (send_fields(socket, message) && receive_fields(socket, message)) {
        if (message.at(0) == "done") return Fields(message.begin() + 1, message.end());
        message = answer_about_memory(message);
    }
    return std::nullopt;
}

void add_remarks(Fields& fields, const Remarks& remarks) {
    for (const Remark& remark : remarks)
        fields.insert(fields.end(), {remark.text, remark.place, trace_text(remark.trace)});
}

// A mistake in a loop is worth one warning.
void warn(const Remarks& remarks) {
    LOCK_DEVICE;
    static auto& places = *new std::set<std::string>;
    const Remark& first = remarks[0];
    if (places.size() < MAX_WARNINGS &&
        places.insert(first.place + bytes_of(first.trace.frames, first.trace.count)).second)
        print_remarks("warning", remarks);
}

void report_mistake(const Remarks& remarks) {
    print_remarks("error", remarks);
    stop();
}

Remark remark_at_launch(const hipcConfiguration& configuration, const std::string& text) {
    if (!configuration.file) return {text, Trace::here()};
    return {text, {}, configuration.file + (":" + std::to_string(configuration.line))};
}

std::string launch_text(const hipcConfiguration& configuration) {
    std::string shared = configuration.shared ? ", " + std::to_string(configuration.shared) : "";
    return "<<<" + shape_text(configuration.grid) + ", " + shape_text(configuration.block) + shared + ">>>";
}

std::string address_text(uintptr_t address) {
    char text[20];
    snprintf(text, sizeof text, "0x%jx", uintmax_t(address));
    return text;
}

std::string bytes_text(size_t count) { return std::to_string(count) + (count == 1 ? " byte" : " bytes"); }

}  // namespace hipc::cpu

cudaError_t hipc::refuse_launch(cudaError_t error, const Kernel& kernel, const hipcConfiguration& configuration,
                                const std::string& reason) {
    if (kernel.code->checks != Checks::none)
        cpu::warn({cpu::remark_at_launch(configuration, kernel.signature->name + " is not launched: " + reason)});
    return error;
}
