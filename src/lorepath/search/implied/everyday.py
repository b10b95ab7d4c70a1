"""Telling a name from everyday words, which a text may use without meaning the memory so titled."""

from functools import cache

from lorepath.base.folding import word_pattern
from lorepath.base.patterns import regex
from lorepath.domain.hashes import title_form
from lorepath.search.indexing.stems import stem
from lorepath.search.question import STOP_WORDS

# Common in English, or in software work. Other forms of a word are found by its stem.
_WORDS = """
    ability able above abstract accept access account action active activity actor adapter add
    address admin advance advice agenda agent agree air album alert algorithm alias allow alone
    already alternative always analysis analytics animal answer api app appendix apple application
    apply approach approve april architecture archive area argument art article artist ask assert
    asset assign attach attend attribute audit august auth author auto automate available average
    avoid back backend background backlog backup bad bag balance ball band bank bar base basic batch
    beach bed begin behavior behaviour believe benchmark benefit best better big bill bird birthday
    black block blog blue board boat body book bookmark boot border boss bottom box boy brain branch
    brand bread break breakfast bridge brief bring broken brother browser budget buffer bug build
    bundle business button buy cache calendar call camera campaign cancel capital capture car card
    care career cart case cash cat catalog category cause center centre chain challenge chance
    change changelog channel chapter character charge chart chat check checklist checkout child
    choice church ci citation city claim class clean cleanup clear cli click client clip clock close
    cloud club cluster code coffee cold collect college color colour column come command comment
    commit common community company compare compile complete component computer concept config
    configure confirm conflict connect consequence console constant consumer contact contain
    container content context continue contract contribute control convention cook cookie copy core
    cost count country course court cover coverage crash create credit cron culture current cursor
    custom customer cut cycle daily dance dark dashboard data database date daughter day dead
    deadline deal death debt debug december decide decision deep default define delete deliver demo
    dependency deploy describe design desk detail dev develop device diagram diary diet different
    dinner direct director directory disk display doc doctor document dog domain done door down
    download draft draw dream drink drive driver drop due early earth east easy eat economy edge
    edit editor education effect effort email empty end endpoint energy engine engineer enter entity
    entry environment episode error essay estimate evening event everything example exercise exit
    expense experience experiment explain explore export extend extra eye face fact fail failure
    fall false family faq farm fast father favorite favourite fear feature february feed feedback
    feel fetch fiction field figure file film filter final finance find finish fire first fish fit
    fix flag flight flow flower focus folder follow font food foot force forest form format forward
    frame framework free friday friend front frontend fruit full fun function fund future game
    garden gate gateway general generate genre get gift girl give glass global glossary go goal gold
    good graph great green grocery ground group grow guest guide habit hand handle handler happy
    hard head header health heart heat hello help helper high highlight hint history hobby hold
    holiday home hook hope horse hospital host hot hotel hour house human icon id idea image impact
    import important improve inbox incident include income index info infra infrastructure input
    insight install interest interface internal internet interview intro inventory invoice island
    issue item january job join journal journey july june keep key kid kind king kitchen know
    knowledge lab label lake land language large last late later latency launch law layer layout
    lead learn leave left legal lesson letter level library licence license life light like limit
    line link lint list listen literature little live load local lock log logic login logout long
    look loop loss love low lunch machine mail main maintain major make man manage manager manual
    map march mark market master match material matter may meal mean measure media medium meet
    member memo memory menu merge message meta metadata method metric middle middleware migrate
    milestone mind minor minute misc miss mobile mock mode model module moment monday money monitor
    month moon more morning mother mountain move movie music name nation nature near need network
    never new news next night node none normal north note notebook nothing notice novel november now
    number object october offer office old one online open option order other outcome outline output
    overview owner package page pain paint pair panel paper parent park parse parser part partner
    party pass passage password past patch path pattern pay people perform permission person
    personal phase phone photo pick picture piece pipeline place plan plant platform play player
    plugin podcast poem point policy politics pool port portal post power practice prefer present
    press preview price principle print priority privacy private problem process product profile
    program progress project prompt property proposal protocol provider proxy public publish pull
    purpose push put quality query question queue quick quote radio rain random range rate read
    reader readme ready real reason receipt recent recipe record recover red refactor reference
    refund region register registry release remind remote remove render repo report repository
    request require research reset resource response rest restaurant restore result resume retro
    retry return review right risk river road roadmap rock role rollback room root route router
    routine row rule run runbook runner runtime safe sale sample saturday save scale scene schedule
    scheduler schema school science scope score scratch screen script sea search season second
    secret section secure see select self sell send september series server service session set
    setup shape share sheet shell ship shop short show side sign signal signup simple sister site
    size skill sky sleep slide slow small snapshot snippet snow social software solve someday son
    song sort sound source south space speak spec special speed sport spring sprint stack staff
    stage standard standup star start state static statistics status step stock stop storage store
    story strategy stream street string strong structure student study stuff style subject submit
    success summary summer sun sunday support switch sync syntax system tab table tag take talk
    target task tax tea teach teacher team tech technology temp template term terminal test text
    thank theme theory thing think third thought thread three thursday ticket time timeline timeout
    timer tip title today todo token tomorrow tool top topic total town trace track trade traffic
    train transfer trash travel tree trend trial trigger trip troubleshoot true trust try tuesday
    turn tutorial two type ui unit unknown untitled update upgrade upload url usage use user util
    valid value variable vault vendor verify version video view visit voice wait walk wall want war
    warn watch water way weather web webhook website wednesday week weekend weekly weight welcome
    west white wife wiki win wind window wine winter wish woman wood word work worker workflow
    workout workshop workspace world write writer wrong year yellow yes yesterday young zone
"""
_ABSTRACT_NOUN = regex(r"...(?:[ts]ion|ment|ness|[bcilrv]ity|[^j]ing|ology|ship)s?\Z")
# Phrases that head a part of any text.
_STOCK_PHRASE = regex(
    "action items?|best practices?|follow up|getting started|known issues?|open questions?"
    "|(?:last|next) (?:steps?|week|year)|(?:meeting|new|release) notes?|pull requests?|quick start"
    "|frequently asked questions|read more|unit tests?|use cases?"
)


@cache
def _stems() -> frozenset[str]:
    return frozenset(map(stem, _WORDS.split()))


def is_everyday(word: str) -> bool:
    """Whether a folded word is too ordinary to name anything."""
    if (len(word) < 3 and word.isascii()) or word.isdigit() or word in STOP_WORDS:
        return True
    return stem(word) in _stems() or bool(_ABSTRACT_NOUN.search(word))


def is_name(written: str, name: str) -> bool:
    """Whether words that spell a memory's name, `written` as they are in a text, refer to it."""
    words = _words(title_form(name))
    keywords = [word for word in words if word not in STOP_WORDS]
    if not any(map(str.isalpha, "".join(words))):
        return False
    if len(keywords) > 1:
        return not _STOCK_PHRASE.fullmatch(" ".join(words))
    if len(words) > 1 and sum(word.istitle() for word in _words(written)) > 1:
        return True
    if not keywords or len(keywords[0]) == 1 or is_everyday(keywords[0]):
        return False
    # "About Obsidian" is not named by "more about Obsidian". An article may lose its capital.
    if words[0] in STOP_WORDS and words[0] != "the" and written[0] != name[0]:
        return False
    # No list has every ordinary word, so a capitalized name must have its capital in the text too.
    is_plain = name.isalpha() and name[1:].islower()
    return not (is_plain and written.islower() and not name.islower())


def is_weak(name: str) -> bool:
    """Whether a name is just two everyday words, which many texts would have only by chance."""
    keywords = [word for word in _words(title_form(name)) if word not in STOP_WORDS]
    return len(keywords) == 2 and all(word.isalpha() and is_everyday(word) for word in keywords)


def _words(text: str) -> list[str]:
    return word_pattern(text).findall(text)
