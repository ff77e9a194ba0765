"""The trainer of the papers: ProtoNet, FEAT and CNAPs on clips of whole frames, by LITE and FLITE."""
