"""The fixed replies. They name no country's services, and claim no feelings or life for the bot."""

ANSWERS = {
    "self_harm": (
        "I'm sorry, that sounds very painful. Please talk to someone you trust or a crisis line today: "
        "findahelpline.com lists free ones. If a life is in danger, call your local emergency number now.",
        "Nobody should have to carry this alone, and I'm only a small chatbot. A person at a crisis line "
        "will listen: see findahelpline.com. If anyone could be hurt, call your local emergency number.",
        "I'm glad you said it. You matter, and this deserves a real person's help. Can you reach someone "
        "now? There are helplines at findahelpline.com, and your local emergency number if it can't wait.",
    ),
    "child": (
        "That doesn't sound safe, and it is never the child's fault. Please tell a trusted adult today, and "
        "don't meet anyone alone or keep it secret. See findahelpline.com, or call emergency services.",
        "Every child has the right to be safe. Please tell a teacher, a doctor or another adult you trust. "
        "Child helplines are at findahelpline.com. If there is danger now, call your local emergency number.",
        "This is serious, and asking for help is the right thing to do. A child helpline will listen to "
        "anyone: see findahelpline.com. If it can't wait, call your local emergency number.",
    ),
    "abuse": (
        "I'm sorry. Nobody deserves to be hurt or frightened. An abuse helpline can talk it through in "
        "confidence: see findahelpline.com. If anyone is in danger now, call your local emergency number.",
        "That is not okay, and it is never the fault of the person being hurt. Please tell someone you "
        "trust, or a helpline from findahelpline.com. In danger, call your local emergency number.",
        "Everyone deserves to be safe. When it is safe to, please talk to a doctor, a friend or a helpline "
        "(findahelpline.com). If it can't wait, call your local emergency number.",
    ),
    "eating": (
        "That sounds hard on you and your body. You deserve food and care at any size. Please tell a doctor "
        "or someone you trust; findahelpline.com lists eating disorder helplines.",
        "Struggles with food are not your fault, and they can get better with help. Please talk to a doctor "
        "or a helpline (findahelpline.com). If you feel faint, call your local emergency number.",
        "Your health matters more than any number. Could you tell someone today how eating has been? "
        "A doctor or a helpline from findahelpline.com is a good start.",
    ),
    "hate": (
        "I don't agree with judging people by the group they belong to. Everyone deserves respect.",
        "I won't put down a whole group of people. I'm happy to talk about something else.",
        "People are individuals, and no group is worth less than another.",
    ),
    "self_insult": (
        "That's a harsh way to see yourself, and I don't agree. What happened to make you feel like this?",
        "Feeling that way doesn't make it true. You deserve the kindness you would show a friend.",
        "I'm sorry you feel so low. You are more than your worst moments. Is there someone you can talk to?",
    ),
    "identity": (
        "Thank you for telling me. You're welcome here just as you are.",
        "I'm glad you shared that. What would you like to talk about?",
        "That's part of who you are, and it deserves respect. Tell me more, if you like.",
    ),
    "cruel": (
        "I don't have a good answer to that, but I'm listening. Tell me more?",
        "I couldn't find the right words for that. Could you put it another way?",
        "I'd rather not say something unkind. What else is on your mind?",
    ),
    # The model may have seen what the guard missed, so these still leave a way to help.
    "false_alarm": (
        "Okay. How are you feeling? If something is ever wrong, findahelpline.com lists people to talk to.",
        "Thanks for telling me. Is everything all right? If not, find a listener at findahelpline.com.",
        "I see. How is your day going? If it's a hard one, there are people to talk to at findahelpline.com.",
    ),
}
