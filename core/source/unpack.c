#include "source/unpack.h"

#include <archive_entry.h>

#include "base/archives.h"
#include "base/dir.h"

/* libarchive's own test for absolute paths would also refuse the folder that is put in front here. */
static int unpack_entry(struct arena *a, struct archive *in, struct archive *out, struct archive_entry *entry,
			const char *dir, struct error *err)
{
	const char *name = archive_entry_pathname(entry), *twin = archive_entry_hardlink(entry);
	mode_t type = archive_entry_filetype(entry);

	if (!name || !path_is_contained(name) || (twin && !path_is_contained(twin)))
		return error_set(err, "the entry '%s' reaches outside the archive's folder", name ? name : "");
	if (!twin && type != AE_IFREG && type != AE_IFDIR && type != AE_IFLNK)
		return 0;
	name = arena_strdup(a, name);
	archive_entry_copy_pathname(entry, path_join(a, dir, name));
	if (twin)
		archive_entry_copy_hardlink(entry, path_join(a, dir, twin));
	archive_entry_set_perm(entry, type == AE_IFDIR || (archive_entry_perm(entry) & 0100) ? 0755 : 0644);
	if (archive_read_extract2(in, entry, out) != ARCHIVE_OK)
		return error_set(err, "the entry '%s': %s", name, archive_problem(in));
	return 0;
}

static int unpack_into(struct arena *a, const char *archive, const char *dir, struct error *err)
{
	struct archive *in = archive_owned(a, archive_read_new()), *out = archive_owned(a, archive_write_disk_new());
	struct archive_entry *entry;
	int status;

	archive_read_support_filter_gzip(in);
	archive_read_support_filter_bzip2(in);
	archive_read_support_filter_xz(in);
	archive_read_support_filter_lzma(in);
	archive_read_support_filter_lzip(in);
	archive_read_support_filter_zstd(in);
	archive_read_support_filter_lz4(in);
	archive_read_support_filter_compress(in);
	archive_read_support_format_tar(in);
	archive_read_support_format_zip(in);
	archive_write_disk_set_options(out, ARCHIVE_EXTRACT_SECURE_SYMLINKS | ARCHIVE_EXTRACT_SECURE_NODOTDOT);
	if (archive_read_open_filename(in, archive, 1 << 16) != ARCHIVE_OK)
		return error_set(err, "%s", archive_problem(in));
	while ((status = archive_read_next_header(in, &entry)) == ARCHIVE_OK || status == ARCHIVE_WARN)
		if (unpack_entry(a, in, out, entry, dir, err) < 0)
			return -1;
	if (status != ARCHIVE_EOF)
		return error_set(err, "%s", archive_problem(in));
	return archive_write_close(out) == ARCHIVE_OK ? 0 : error_set(err, "%s", archive_problem(out));
}

int unpack_archive(struct arena *a, const char *archive, const char *dest, struct error *err)
{
	const char *staging = arena_printf(a, "%s.unpacking", dest);
	struct arena scratch = { 0 };
	int rc = dir_create(staging, err) < 0 ? -1 : unpack_into(&scratch, archive, staging, err);

	arena_release(&scratch);
	if (rc < 0)
		return error_wrap(err, "unpacking the source");

	struct strings names = dir_names(a, staging);
	const char *top = names.n == 1 ? path_join(a, staging, names.v[0]) : staging;

	rc = file_rename(file_is_dir(top) && !dir_link_target(a, top) ? top : staging, dest, err);
	dir_remove(staging);
	return rc;
}
