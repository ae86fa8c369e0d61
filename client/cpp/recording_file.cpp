#include "client/cpp/recording_file.hpp"

#include <unistd.h>
#include <xxhash.h>

#include <algorithm>
#include <boost/endian/conversion.hpp>
#include <diorama/limits.hpp>
#include <system_error>

#include "protocol/support.hpp"

namespace diorama::client {
namespace {

namespace endian = boost::endian;

constexpr std::string_view magic = "DIORAREC";
constexpr std::uint32_t format_version = 1;
constexpr std::size_t size_bytes = sizeof(std::uint32_t);
constexpr std::size_t heading_bytes = size_bytes + sizeof(std::uint64_t);
constexpr std::size_t checksum_bytes = sizeof(std::uint64_t);

template <class Number>
void append_number(std::vector<std::uint8_t>& bytes, Number number) {
    bytes.resize(bytes.size() + sizeof(Number));
    endian::endian_store<Number, sizeof(Number), endian::order::little>(&bytes[bytes.size() - sizeof(Number)], number);
}

/// Reads errno.
Error file_error(std::string_view action, std::string_view name) {
    const int number = errno;
    const auto code = number == ENOENT ? Errc::not_found : number == EEXIST ? Errc::conflict : Errc::unavailable;
    return make_error(code, "cannot {} {}: {}", action, name, std::generic_category().message(number));
}

}  // namespace

Result<RecordingWriter> RecordingWriter::create(const std::filesystem::path& path, IfExists if_exists) {
    auto name = quote(path.string());
    File file{std::fopen(path.c_str(), if_exists == IfExists::overwrite ? "wbe" : "wbxe")};
    if (!file) return file_error("create", name);

    RecordingWriter writer{std::move(file), std::move(name)};
    std::vector<std::uint8_t> header{magic.begin(), magic.end()};
    append_number(header, format_version);
    DIORAMA_TRY(writer.put(header));
    return writer;
}

Status RecordingWriter::put(std::span<const std::uint8_t> bytes) {
    if (std::fwrite(bytes.data(), 1, bytes.size(), file_.get()) == bytes.size() && std::fflush(file_.get()) == 0) {
        return {};
    }
    return file_error("write", name_);
}

Status RecordingWriter::write(std::chrono::microseconds time, std::span<const std::uint8_t> frame) {
    std::vector<std::uint8_t> entry;
    entry.reserve(heading_bytes + frame.size() + checksum_bytes);
    append_number(entry, static_cast<std::uint32_t>(frame.size()));
    append_number(entry, static_cast<std::uint64_t>(time.count()));
    entry.insert(entry.end(), frame.begin(), frame.end());
    append_number<std::uint64_t>(entry, XXH3_64bits(entry.data(), entry.size()));
    return put(entry);
}

Status RecordingWriter::finish(std::chrono::microseconds time) {
    DIORAMA_TRY(write(time, {}));
    // A pipe cannot be synced, and need not be.
    if (fsync(fileno(file_.get())) != 0 && errno != EINVAL) return file_error("write", name_);
    return {};
}

Result<RecordingReader> RecordingReader::open(const std::filesystem::path& path) {
    auto name = quote(path.string());
    File file{std::fopen(path.c_str(), "rbe")};
    if (!file) return file_error("open", name);

    RecordingReader reader{std::move(file), name};
    const bool whole = reader.read(magic.size() + sizeof(format_version));
    if (std::ferror(reader.file_.get()) != 0) return file_error("read", name);
    if (!whole || !std::equal(magic.begin(), magic.end(), reader.entry_.begin())) {
        return make_error(Errc::malformed, "{} is not a Diorama recording", name);
    }
    const auto version = endian::load_little_u32(&reader.entry_[magic.size()]);
    if (version != format_version) {
        return make_error(Errc::unsupported, "{} has format version {}, and this release reads only version {}", name,
                          version, format_version);
    }
    return reader;
}

bool RecordingReader::read(std::size_t count) {
    const auto before = entry_.size();
    entry_.resize(before + count);
    return std::fread(&entry_[before], 1, count, file_.get()) == count;
}

Result<RecordingReader::Entry> RecordingReader::next() {
    entry_offset_ += entry_.size();
    entry_.clear();
    if (!read(heading_bytes)) return truncated();
    const std::size_t frame_bytes = endian::load_little_u32(entry_.data());
    if (frame_bytes > size_bytes + limits::message_bytes) return damaged("its size is impossible");
    if (!read(frame_bytes + checksum_bytes)) return truncated();

    const auto covered = heading_bytes + frame_bytes;
    if (XXH3_64bits(entry_.data(), covered) != endian::load_little_u64(&entry_[covered])) {
        return damaged("its checksum is wrong");
    }
    if (frame_bytes == 0 && std::fgetc(file_.get()) != EOF) return damaged("more follows the end mark");
    const std::chrono::duration<double, std::micro> time{endian::load_little_u64(&entry_[size_bytes])};
    return Entry{time, std::span{entry_}.subspan(heading_bytes, frame_bytes)};
}

Error RecordingReader::truncated() const {
    if (std::ferror(file_.get()) != 0) return damaged("the disk cannot read it");
    return make_error(Errc::damaged, "{} is truncated: it is whole only up to byte {}", name_, entry_offset_);
}

Error RecordingReader::damaged(std::string_view fault) const {
    return make_error(Errc::damaged, "{} is damaged in the entry at byte {}: {}", name_, entry_offset_, fault);
}

}  // namespace diorama::client
