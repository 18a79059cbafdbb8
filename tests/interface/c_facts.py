"""What a compiled program relies on in a header, as lines read from the compiler's DWARF."""

import re
import subprocess

from elftools.elf.elffile import ELFFile


def name_of(entry):
    return entry.attributes["DW_AT_name"].value.decode()


def target_of(entry):
    has_one = "DW_AT_type" in entry.attributes
    return entry.get_DIE_from_attribute("DW_AT_type") if has_one else None


def bounds_of(array):
    return [axis.attributes["DW_AT_upper_bound"].value + 1 for axis in array.iter_children()]


def spelled(kind):
    if kind is None:
        return "void"
    target = target_of(kind)
    match kind.tag:
        case "DW_TAG_pointer_type":
            return f"{spelled(target)}*"
        case "DW_TAG_const_type":
            return f"{spelled(target)} const"
        case "DW_TAG_array_type":
            return spelled(target) + "".join(f"[{count}]" for count in bounds_of(kind))
        case "DW_TAG_subroutine_type":
            arguments = ", ".join(spelled(target_of(each)) for each in kind.iter_children())
            return f"{spelled(target)}({arguments})"
    return name_of(kind)


def struct_facts(struct):
    """Reserved fields are left out, as is the size of a struct that states its own."""
    name, fields = name_of(struct), list(struct.iter_children())
    if not fields:
        return
    if name_of(fields[0]) != "struct_size":
        yield f"{name} has {struct.attributes['DW_AT_byte_size'].value} bytes"
    for field in fields:
        if not name_of(field).startswith("reserved"):
            offset = field.attributes["DW_AT_data_member_location"].value
            yield f"{name}.{name_of(field)} at {offset}: {spelled(target_of(field))}"


def entry_facts(entry):
    if entry.tag == "DW_TAG_enumeration_type":
        for member in entry.iter_children():
            yield f"{name_of(member)} = {member.attributes['DW_AT_const_value'].value}"
    elif entry.tag == "DW_TAG_structure_type" and "DW_AT_name" in entry.attributes:
        yield from struct_facts(entry)
    elif entry.tag == "DW_TAG_variable":
        yield f"{name_of(entry).removeprefix('to_')}: {spelled(target_of(target_of(entry)))}"


def exports_of(library):
    command = ["nm", "--dynamic", "--defined-only", "--format=just-symbols", library]
    return subprocess.run(command, capture_output=True, text=True, check=True).stdout.split()


def facts_of(header, functions, scratch):
    source = header + "".join(f"__typeof__({name}) *to_{name};\n" for name in functions)
    command = ["cc", "-std=c11", "-g", "-fno-eliminate-unused-debug-types", "-shared", "-xc", "-"]
    subprocess.run([*command, "-o", scratch / "facts.so"], input=source, text=True, check=True)
    with (scratch / "facts.so").open("rb") as file:
        unit = next(ELFFile(file).get_dwarf_info().iter_CUs())
        facts = [fact for top in unit.get_top_DIE().iter_children() for fact in entry_facts(top)]
    return [fact for fact in facts if re.match("jp_|JP_", fact)]
