#include "wheel/payload.h"

#include <gelf.h>
#include <stdlib.h>

/* CUB puts an empty kernel into every file that includes it. That is no code of the file's own. */
static void note_code(struct arena *a, const char *name, size_t length, struct payload *payload)
{
	static const char filler[] = "EmptyKernel";

	if (memmem(name, length, filler, sizeof filler - 1))
		return;
	payload->has_code = true;
	if (!payload->kernel && length)
		payload->kernel = arena_copy(a, name, length);
}

static int toolkit_in_note(Elf_Scn *section)
{
	static const char release[] = ", release ";
	const Elf_Data *note = elf_rawdata(section, NULL);
	const char *at = note && note->d_buf ? memmem(note->d_buf, note->d_size, release, sizeof release - 1) : NULL;

	return at ? (int)(strtoul(at + sizeof release - 1, NULL, 10) % 100) : 0;
}

static bool read_sections(struct arena *a, Elf *elf, struct payload *payload)
{
	enum { LAST_ABI_WITH_TOOLKIT_IN_HEADER = 7 };
	GElf_Ehdr file;
	size_t names;

	if (!gelf_getehdr(elf, &file) || elf_getshdrstrndx(elf, &names) != 0 || !elf_nextscn(elf, NULL))
		return false;
	if (file.e_ident[EI_ABIVERSION] <= LAST_ABI_WITH_TOOLKIT_IN_HEADER)
		payload->toolkit = (int)(file.e_version / 10 % 100);
	for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));) {
		GElf_Shdr header;

		if (!gelf_getshdr(section, &header))
			return false;

		const char *name = elf_strptr(elf, names, header.sh_name);

		if ((header.sh_flags & SHF_EXECINSTR) && header.sh_size) {
			name = name && text_starts(name, ".text.") ? text_after(name, ".text.") : "";
			note_code(a, name, strlen(name), payload);
		} else if (text_equal(name, ".note.nv.tkinfo")) {
			payload->toolkit = toolkit_in_note(section);
		}
	}
	return true;
}

bool payload_read_cubin(struct arena *a, const char *bytes, size_t size, struct payload *payload)
{
	*payload = (struct payload){ 0 };
	elf_version(EV_CURRENT);

	/* Older cubins have the toolkit where ELF has its own version, which libelf lets pass. */
	Elf *elf = elf_memory((char *)bytes, size);
	bool is_sound = elf && elf_kind(elf) == ELF_K_ELF && read_sections(a, elf, payload);

	elf_end(elf);
	return is_sound;
}

static const char *skip_word(const char *at, const char *word)
{
	at += strspn(at, " \t");
	return text_starts(at, word) ? at + strlen(word) : at;
}

bool payload_read_ptx(struct arena *a, const char *bytes, size_t size, struct payload *payload)
{
	bool has_version = false;

	*payload = (struct payload){ 0 };
	for (const char *line = bytes, *end = bytes + size; line && line < end;
	     line = memchr(line, '\n', (size_t)(end - line))) {
		line += *line == '\n';

		const char *rest = skip_word(skip_word(skip_word(line, ".visible"), ".weak"), ""),
			   *name = text_after(rest, ".entry");

		if (text_starts(rest, ".version")) {
			enum { ISA_BEHIND_TOOLKIT = 4 }; /* ISA 8.x came with CUDA 12, and 9.x with 13 */

			has_version = true;
			payload->toolkit =
				(int)(strtoul(text_after(rest, ".version"), NULL, 10) % 100) + ISA_BEHIND_TOOLKIT;
		}
		if (name) {
			name += strspn(name, " \t");
			note_code(a, name, strcspn(name, "( \t\r\n"), payload);
		}
		payload->has_code = payload->has_code || text_starts(rest, ".func");
	}
	return has_version;
}
