"""The same two references, in each format, yield the same fields."""

import json
from contextlib import suppress

import pytest
import rispy
from hypothesis import given
from hypothesis import strategies as st

from voisin import VoisinError
from voisin.readers.bibliography.bibtex import parse_bibtex
from voisin.readers.bibliography.reader import _TAGGED_PARSERS
from voisin.readers.files import InputFile
from voisin.readers.texts import read_texts
from voisin.text.latex import _parse_latex, decode_latex

EXPECTED = {
    "type": ["article-journal", "chapter"],
    "title": ["Nesting of swifts in Zürich towers", "Salt & marsh"],
    "authors": ["Müller, Ann; van Dam, Bo", "Roe, Cy"],
    "year": ["2019", "2021"],
    "journal": ["Bird Study", "Coastal Handbook"],
    "volume": ["12", None],
    "issue": ["3", None],
    "pages": ["134-137", "5"],
    "doi": ["10.1000/a_b", None],
    "issn": ["0006-3657", None],
    "abstract": ["We counted 40% more nests.", None],
}
RIS = """TY  - JOUR
TI  - Nesting of <i>swifts</i> in
Zürich towers
AU  - Müller, Ann
AU  - van Dam, Bo
PY  - 2019/05//
T2  - Bird Study
VL  - 12
IS  - 3
SP  - 134
EP  - 137
DO  - https://doi.org/10.1000/a_b
SN  - 0006-3657 (Print)
AB  - We counted 40% more nests.
ER  -

TY  - CHAP
T1  - Salt &amp; marsh
A1  - Roe, Cy
Y1  - 2021//
BT  - Coastal Handbook
SP  - 5
ER  -
"""
BIBTEX = r"""% Exported today
@string{bs = "Bird"}
@Article{one,
  Title = {Nesting of \emph{swifts} in {Z\"urich}
           towers},
  author = "Ann M{\"u}ller and Bo van Dam and others",
  date = {2019-05}, journal = bs # " Study", volume = 12, number = {3},
  pages = {134--137}, doi = {10.1000/a\_b}, issn = {0006-3657},
  % note = {Commented out},
  abstract = {We counted 40% more nests.},
  funding = {A}, funding = {B},
}
@incollection{one, title = {Salt \& marsh}, author = {Roe, Cy}, year = 2021,
  booktitle = {Coastal Handbook}, pages = 5}
"""
MEDLINE = """PMID- 101
OWN - NLM
IS  - 0006-3657 (Print)
VI  - 12
IP  - 3
DP  - 2019 May
TI  - Nesting of swifts in
      Zürich towers
PG  - 134-137
LID - S0006 [pii]
LID - 10.1000/a_b [doi]
AB  - We counted 40% more nests.
FAU - Müller, Ann
AU  - Müller A
FAU - van Dam, Bo
AU  - van Dam B
JT  - Bird Study

PMID- 102
DP  - 2021
TI  - Salt & marsh
BTI - Coastal Handbook
PG  - 5
FAU - Roe, Cy
"""
WEB_OF_SCIENCE = """FN Clarivate Analytics Web of Science
VR 1.0
PT J
AU Muller, A
   van Dam, B
AF Müller, Ann
   van Dam, Bo
TI Nesting of swifts in
   Zürich towers
SO Bird Study
AB We counted 40% more nests.
SN 0006-3657
PY 2019
VL 12
IS 3
BP 134
EP 137
DI 10.1000/a_b
ER

PT B
AU Roe, Cy
TI Salt & marsh
SO Coastal Handbook
DT Article; Book Chapter
PY 2021
AR UNSP 5
ER

EF
"""
REFER = """%0 Journal Article
%T Nesting of swifts in Zürich towers
%A Müller, Ann
%A van Dam, Bo
%J Bird Study
%V 12
%N 3
%P 134-137
%@ 0006-3657
%D 2019
%R 10.1000/a_b
%X We counted 40% more nests.

%0 Book Section
%T Salt & marsh
%A Roe, Cy
%B Coastal Handbook
%P 5
%D 2021
"""
ENDNOTE = """<?xml version="1.0" encoding="UTF-8"?><xml><records>
<record><ref-type name="Journal Article">17</ref-type><contributors><authors>
<author><style>Müller, Ann</style></author><author>van Dam, Bo</author></authors></contributors>
<titles><title><style>Nesting of </style><style face="italic">swifts</style> in Zürich towers
</title></titles><periodical><full-title>Bird Study</full-title></periodical>
<pages>134–137</pages><volume>12</volume><number>3</number><dates><year>2019</year></dates>
<isbn>0006-3657</isbn><electronic-resource-num>10.1000/a_b</electronic-resource-num>
<abstract>We counted 40% more nests.</abstract></record>
<record><ref-type name="Book Section">5</ref-type><contributors><authors><author>Roe, Cy</author>
</authors></contributors><titles><title>Salt &amp; marsh</title><secondary-title>Coastal Handbook
</secondary-title></titles><pages>5</pages><dates><year>2021</year></dates></record>
</records></xml>"""
CSL_ITEMS = [
    {
        "type": "article-journal",
        "title": "Nesting of <i>swifts</i> in Zürich towers",
        "author": [
            {"family": "Müller", "given": "Ann"},
            {"family": "Dam", "given": "Bo", "non-dropping-particle": "van"},
        ],
        "issued": {"date-parts": [[2019, 5]]},
        "container-title": "Bird Study",
        "volume": 12,
        "issue": "3",
        "page": "134-137",
        "DOI": "10.1000/a_b",
        "ISSN": ["0006-3657"],
        "abstract": "We counted 40% more nests.",
    },
    {
        "type": "chapter",
        "title": "Salt & marsh",
        "author": [{"literal": "Roe, Cy"}],
        "issued": {"date-parts": [[None]], "raw": "2021"},
        "container-title": "Coastal Handbook",
        "page": "5",
    },
]
EXPORTS = {
    "a.ris": RIS,
    "ovid.ris": "1.\n" + RIS.replace("ER  -\n", "ER  -\n\nLink to the full text: x\n\n2.\n"),
    "cochrane.ris": "Record #1 of 2\nProvider: A publisher\n\n" + RIS,
    "one-space.ris": RIS.replace("  -", " -"),
    "concatenated.ris": RIS.replace("ER  -\n\nTY", "ER  - \ufeffTY"),
    "word-processor.ris": RIS.replace("AB  - ", "AB  – ").replace("VL  - ", "VL\xa0 -\xa0"),
    "no-er.ris": RIS.replace("ER  -\n", ""),
    "a.bib": BIBTEX,
    "scopus.bib": "Scopus\nEXPORT DATE: 3 May 2024\n\n" + BIBTEX,
    "a.nbib": MEDLINE,
    "a.ciw": WEB_OF_SCIENCE,
    "a.enw": REFER,
    "endnote.xml": ENDNOTE,
    "csl.json": json.dumps(CSL_ITEMS, indent=2, ensure_ascii=False),
    "wrapped.json": json.dumps({"items": CSL_ITEMS}),
}


def get_expected_columns(collection):
    return collection.table.select(*EXPECTED).to_dict(as_series=False)


@pytest.mark.parametrize("name", EXPORTS)
def test_formats_yield_the_same_fields(write_file, name):
    collection = read_texts(write_file(name, EXPORTS[name]), "texts")
    assert get_expected_columns(collection) == EXPECTED
    assert collection.texts[1] == "Salt & marsh"


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
@pytest.mark.parametrize("name", EXPORTS)
def test_formats_are_detected_in_windows_text_files(write_file, name, encoding):
    path = write_file("export.txt", EXPORTS[name].replace("\n", "\r\n"), encoding)
    assert get_expected_columns(read_texts(path, "texts")) == EXPECTED


def test_ids_are_record_keys_only_if_unique(write_file):
    assert read_texts(write_file("a.nbib", MEDLINE), "texts").ids == ["101", "102"]
    assert read_texts(write_file("a.bib", BIBTEX), "texts").ids == range(2)
    assert read_texts(write_file("a.ris", RIS.partition("\n\n")[0]), "texts").ids == range(1)


def test_truncated_ris_keeps_its_last_record_and_logs_it(write_file, capsys):
    assert len(read_texts(write_file("a.ris", RIS[: RIS.index("Y1")]), "texts")) == 2
    assert "record 2 has no ER line" in capsys.readouterr().err


def test_crossref_supplies_the_container_and_year(write_file):
    source = (
        "@inproceedings{a, title={Paper}, crossref={P}}\n@proceedings{p, title={Conf}, year=2001}"
    )
    fields = read_texts(write_file("a.bib", source), "texts").references[0].fields
    assert (fields["title"], fields["journal"], fields["year"]) == ("Paper", "Conf", "2001")


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.ris", "Session expired\n", "no tagged records"),
        ("a.bib", "Session expired\n", "no records"),
        ("a.bib", "@book{a, title={A}}\n@book{b, title={B}\n@book{c, title={C}}", "line 2"),
        ("a.xml", ENDNOTE[:-40], "not a readable bibliography"),
        (
            "a.bib",
            '@string{m0="aaaaaaaaaa"}\n'
            + "".join(f"@string{{m{i + 1} = m{i} # m{i}}}\n" for i in range(40)),
            "expands to more than",
        ),
    ],
    ids=["ris", "empty", "braces", "truncated", "macros"],
)
def test_invalid_bibliography_is_rejected(write_file, name, content, message):
    with pytest.raises(VoisinError, match=message):
        read_texts(write_file(name, content), "texts")


def test_prose_that_quotes_a_record_is_plain_text(write_file):
    path = write_file("notes.txt", "Please cite this work:\n@book{a, title={A}}\n")
    assert read_texts(path, "texts").texts[0] == "Please cite this work:"


@pytest.mark.parametrize(
    ("latex", "text"),
    [
        (r"\v{S}koda \c{c}a \AA{}s {\o}", "Škoda ça Ås ø"),
        (r"$\alpha$-helix at 5% & more", "α-helix at 5% & more"),
        (r"\texttt{grep} {\textless} \'e costs $5", "grep < é costs $5"),
        (r"\href{http://a.example}{Link} \url{a_b}", "Link a_b"),
    ],
)
def test_latex_is_decoded(latex, text):
    assert decode_latex(latex) == text


@given(
    st.lists(st.sampled_from(["a", " b", "{C}", r"\%", r"\&", r"{\textless}", "x--y", "``q''x"]))
)
def test_latex_fast_path_equals_the_parser(tokens):
    assert decode_latex("".join(tokens)) == _parse_latex("".join(tokens))


@pytest.mark.parametrize("name", ["scopus.ris", "wos.ris", "zotero.ris"])
def test_real_ris_exports_agree_with_rispy(shared, name):
    path = shared / "files" / name
    expected = rispy.loads(path.read_text("utf-8-sig"))
    table = read_texts(path, "texts").table
    assert table["year"].to_list() == [entry.get("year") for entry in expected]
    assert table["authors"].to_list() == [
        "; ".join(author.strip(" ,") for author in entry["authors"]) for entry in expected
    ]


def test_real_library_has_the_same_fields_in_ris_and_bibtex(shared):
    ris, bibtex = (
        read_texts(shared / "files" / f"zotero.{end}", "t").table for end in ("ris", "bib")
    )
    for column in ("title", "authors", "year", "journal", "volume", "issue", "pages", "doi"):
        assert ris[column].eq_missing(bibtex[column]).mean() >= 0.99, column


PARSERS = {**_TAGGED_PARSERS, ".bib": parse_bibtex}
LINES = sorted({line for text in EXPORTS.values() for line in text.splitlines()})


@given(st.lists(st.sampled_from(LINES), max_size=12), st.sampled_from(sorted(PARSERS)))
def test_shuffled_lines_are_parsed_or_rejected(lines, extension):
    file = InputFile("a", extension, "\n".join(lines).encode())
    with suppress(VoisinError):
        for reference in PARSERS[extension](file):
            assert all(reference.fields.values())
